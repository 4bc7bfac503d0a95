version: 1
description: Lifters bring racks to pick stations. Orders are always waiting, and the floor grows with the fleet.

settings:
  duration: 3600

world:
  goods_to_person: {}

fleets:
  - name: lifter
    model: rack_lifter
    count: 50
    battery:
      # As in the middle of a shift, so that an hour shows the cost of charging.
      initial: [0.25, 0.8]

orders:
  - kind: goods_to_person
    always_waiting: true
    unload_time: 8

charging:
  below: 0.2
  until: 0.8
