# Room service in Open-RMF's demo hotel: two of its robots take totes through doors and lifts to the upper floors.
#
#   fleetsim run examples/hotel.yaml --resource-path <the folder that holds hotel/hotel.world>
version: 1
description: Deliveries across the three floors of Open-RMF's hotel.

settings:
  duration: 1800

world:
  file: hotel
  nav_graphs: [nav_graphs/0.yaml, nav_graphs/1.yaml, nav_graphs/2.yaml]

fleets:
  - name: porter
    robots: [tinyBot_1]
    graph: 0
    parking: tinybot_charger
  - name: waiter
    robots: [deliveryBot_1]
    graph: 2
    parking: deliverybot_charger

orders:
  # Only the waiter's lanes lead to the kitchen, and only the porter's to the shop.
  - kind: delivery
    per_hour: 6
    from: kitchen
    to: [L2_*, L3_*]
    load_time: 10
    unload_time: 20
  - kind: delivery
    at: [0, 600]
    from: shop
    to: L3_room1
  - kind: delivery
    at: 30
    from: restaurant
    to: L2_master_suite

faults:
  - {kind: lift_offline, target: Lift1, at: 300, duration: 120}
