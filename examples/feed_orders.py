"""Feed orders to a warehouse over gRPC, as a warehouse management system would, and report each outcome.

fleetsim serve --real-time-factor 0 &
python examples/feed_orders.py
"""

import argparse
import random

from pybullet_fleet_core.rpc import Client, EventKind, Progress


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("address", nargs="?", default="127.0.0.1:50051")
    parser.add_argument("--scenario", default="wms_warehouse", help="one with a generated goods-to-person floor")
    parser.add_argument("--orders", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=8, help="how many orders are open at a time")
    options, draw = parser.parse_args(), random.Random(0)

    with Client(options.address) as client:
        client.call("Load", scenario={"file": options.scenario})
        cells = [name.replace("rack", "cell") for name in next(client.states()).names if name.startswith("rack_")]
        places = client.call("GetInfo", with_places=True).places
        stations = [place.name for place in places if place.name.startswith("station_")]
        backlog = [
            {"name": f"pick-{number}", "origin": draw.choice(cells), "destination": draw.choice(stations)}
            for number in range(options.orders)
        ]
        # Listening starts before the first order does, so that no outcome is missed.
        news, under_way = client.events(EventKind.ORDER_ENDED), list[str]()
        client.call("Resume")
        while backlog or under_way:
            if batch := backlog[: options.at_once - len(under_way)]:
                under_way += client.call("SubmitOrders", orders=batch).names
                del backlog[: len(batch)]
            message = next(news)
            orders = [event.order for event in message.events]
            if message.fell_behind:
                orders = client.call("GetOrders", names=under_way).orders
            for order in orders:
                if order.name in under_way and order.HasField("ended"):
                    under_way.remove(order.name)
                    outcome, seconds = Progress(order.progress).name.lower(), order.ended - order.created
                    print(f"{order.name} {outcome} after {seconds:.0f} s, with {order.robot}. {order.cause}".strip())
        client.call("Pause")


if __name__ == "__main__":
    main()
