from setuptools import find_packages, setup

PACKAGE = "pybullet_fleet_ros"

setup(
    name=PACKAGE,
    version="0.1.0",
    description="The ROS 2 node of the fleet simulator.",
    license="Apache-2.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
    ],
    # colcon runs pytest only for a package that asks for it.
    extras_require={"test": ["pytest"]},
    entry_points={"console_scripts": [f"fleet_node = {PACKAGE}.main:main"]},
)
