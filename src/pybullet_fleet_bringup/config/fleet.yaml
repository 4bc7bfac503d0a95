# The node's defaults, except for the world. docs/ros.md and `ros2 param describe` explain them.
/**:
  ros__parameters:
    world: warehouse
    # resource_paths: [/path/to/models]
    # nav_graphs: [/path/to/nav_graphs/0.yaml]
    snapshot_dir: ""

    # A scenario takes the place of the world, which must then be empty. 0: as in its file.
    scenario: ""
    robots: 0
    duration: 0.0
    # results_files: [report.html, results.json]

    record: ""
    record_rate: 10.0

    # Either takes the place of the world and the scenario. Without resume_at, a recording goes on from its end.
    resume: ""
    # resume_at: 0.0
    replay: ""
    replay_start: 0.0
    replay_end: 0.0

    # If set, it replaces that of the physics profile.
    # real_time_factor: 1.0
    start_paused: false
    threads: 1
    # If set, it replaces that of a resumed run.
    # backend: native

    # If set, these replace a scenario's own.
    # seed: 0
    # collision_response: stop

    # A scenario has its own, and is refused if one of these is set.
    # timestep: 0.05
    # collision_margin: 0.0
    # collision_frequency: 0.0
    # blocked_timeout: 30.0
    # lane_clearance: 0.0

    # With pybullet or mjx, objects can be dynamic. Empty and 0: as in the world, the scenario or the resumed run.
    physics: ""
    physics_profile: ""
    island_threads: 0
    collision_method: ""
    # dynamic: [robot_1, "box_*"]
    physics_window: false

    # The gRPC service, such as 127.0.0.1:50051. Beyond loopback it needs TLS and a token.
    grpc_address: ""
    grpc_tls_cert: ""
    grpc_tls_key: ""
    grpc_token_file: ""
    grpc_state_rate: 20.0

    world_frame: map
    root_frame: world
    small_fleet: 20
    # robot_endpoints: [robot_1, "forklift_*"]
    nav2_goals: true
    simulation_interfaces: true
    cmd_vel_stamped: false
    cmd_vel_timeout: 0.5
    always_odom: false
    # external_localization: [robot_1, "forklift_*"]
    namespaced_tf: false

    # For fleet/map. Empty: the lowest level.
    map_level: ""
    map_resolution: 0.05
    map_min_height: 0.05
    map_max_height: 1.0

    # The most messages per second of wall time. 0: after every step.
    clock_rate: 1000.0
    tf_rate: 50.0
    pose_rate: 50.0
    joint_state_rate: 50.0
    odom_rate: 50.0
    battery_rate: 1.0
    contact_rate: 50.0
    marker_rate: 10.0
    feedback_rate: 5.0
    diagnostics_rate: 1.0
