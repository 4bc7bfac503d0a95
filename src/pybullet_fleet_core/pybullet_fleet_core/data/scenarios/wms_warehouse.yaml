version: 1
description: Goods to person with no orders of its own, for a program to submit them. Its floor grows with --robots.
settings: {duration: 86400}
world:
  goods_to_person: {}
fleets:
  - {name: lifter, model: rack_lifter, count: 8, parking: "cell_*"}
