version: 1
description: The warehouse on a floor that stays the same, to find out how many robots it needs.

settings:
  duration: 3600

world:
  goods_to_person:
    columns: 7
    rows: 5
    stations: 6

fleets:
  - name: lifter
    model: rack_lifter
    count: 30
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
