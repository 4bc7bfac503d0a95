// The Python module.
#include "arrays.hpp"
#include "interrupts.hpp"
#include "joints.hpp"
#include "routing.hpp"
#include "scanning.hpp"
#include "sequences.hpp"
#include "stepper.hpp"

namespace fleet {
namespace {

constexpr int MAX_THREADS = 256;

class Kernel : Arrays {
 public:
  Kernel(double timestep, double margin, bool stop, int threads) {
    if (threads < 1 || threads > MAX_THREADS) throw py::value_error("threads is out of range");
    world_.timestep = timestep;
    world_.margin = margin;
    world_.stop = stop;
    world_.threads = threads;
  }

  int move(const py::dict& table, const py::dict& waypoints, const py::dict& scene, const py::dict& parts,
           const py::dict& statics, const py::handle signals, int64_t tick) {
    const Turn turn(busy_);
    moved_ = false;
    release();
    World& w = world_;
    w.signals = bind_signals(signals);
    w.rows = rows();
    w.tick = tick;
    bind_table(table);
    bind_scene(scene);
    column<int64_t>(w.waypoint_start, waypoints, "start");
    column<int64_t>(w.waypoint_count, waypoints, "count");
    whole<double>(w.waypoints, waypoints, "data");
    bind_parts(w.parts, parts);
    bind_parts(w.statics, statics);

    const py::gil_scoped_release released;
    const int signalled = stepper_.move(w);
    moved_ = true;
    return signalled;
  }

  py::array_t<int64_t> collide() {
    const Turn turn(busy_);
    if (!moved_) throw py::value_error("collide() must follow move()");
    moved_ = false;
    bool changed;
    {
      const py::gil_scoped_release released;
      changed = stepper_.collide(world_);
    }
    if (changed) {
      const std::vector<int64_t>& keys = stepper_.touching();
      touching_ = py::array_t<int64_t>(static_cast<py::ssize_t>(keys.size()));
      std::copy(keys.begin(), keys.end(), touching_.mutable_data());
    }
    release();
    return touching_;
  }

 private:
  // Refuses a second thread while the first has released the GIL. The GIL guards the flag itself.
  struct Turn {
    explicit Turn(bool& flag) : busy(flag) {
      if (busy) throw py::value_error("the kernel is in use by another thread");
      busy = true;
    }
    ~Turn() { busy = false; }
    bool& busy;
  };

  void bind_table(const py::dict& table) {
    World& w = world_;
    column<double>(w.position, table, "position");
    column<double>(w.orientation, table, "orientation");
    column<double>(w.yaw, table, "yaw");
    column<double>(w.velocity, table, "velocity");
    column<double>(w.yaw_rate, table, "yaw_rate");
    column<double>(w.odometer, table, "odometer");
    column<int8_t>(w.collision_mode, table, "collision_mode");
    column<double>(w.step_height, table, "step_height");
    column<int8_t>(w.drive, table, "drive");
    column<bool>(w.grounded, table, "grounded");
    column<double>(w.limits, table, "limits");
    column<int8_t>(w.control, table, "control");
    column<double>(w.twist, table, "twist");
    column<int64_t>(w.twist_deadline, table, "twist_deadline");
    column<double>(w.speed_cap, table, "speed_cap");
    column<int8_t>(w.gear, table, "gear");
    column<bool>(w.use_final_yaw, table, "use_final_yaw");
    column<double>(w.final_yaw, table, "final_yaw");
    column<int32_t>(w.blocker, table, "blocker");
    column<int64_t>(w.blocked_ticks, table, "blocked_ticks");
    column<int64_t>(w.patience, table, "patience");
    column<int8_t>(w.role, table, "role");
    column<int32_t>(w.carrier, table, "carrier");
    column<bool>(w.stalled, table, "stalled");
    column<double>(w.slotcar, table, "slotcar");
    column<bool>(w.zone_exempt, table, "zone_exempt");
    column<double>(w.short_of, table, "short_of");
    column<int32_t>(w.short_for, table, "short_for");
    column<double>(w.battery, table, "battery");
    column<double>(w.charge, table, "charge");
    column<double>(w.last_speeds, table, "last_speeds");
    column<double>(w.mass, table, "mass");
  }

  void bind_scene(const py::dict& scene) {
    World& w = world_;
    column<int64_t>(w.kit, scene, "kit");
    column<bool>(w.awake, scene, "awake");
    column<bool>(w.flexing, scene, "flexing");
    column<double>(w.drag, scene, "drag");
    whole<int64_t>(w.kit_range, scene, "kit_range");
    whole<double>(w.kit_bounds, scene, "kit_bounds");
    whole<int64_t>(w.static_owner, scene, "static_owner");
    whole<double>(w.tree, scene, "tree");
    whole<int64_t>(w.powered, scene, "powered");
    whole<double>(w.chargers, scene, "chargers");
  }

  World world_{};
  Stepper stepper_;
  py::array_t<int64_t> touching_;  // The same object for as long as nothing is awake, which spares Python a comparison.
  bool busy_ = false, moved_ = false;
};

// Those of `keys` that are not `among` the others. Both ascend.
py::array_t<int64_t> absent_keys(const py::array_t<int64_t, py::array::c_style>& keys,
                                 const py::array_t<int64_t, py::array::c_style>& among) {
  const std::vector<int64_t> absent = difference(keys.data(), keys.size(), among.data(), among.size());
  return py::array_t<int64_t>(static_cast<py::ssize_t>(absent.size()), absent.data());
}

}  // namespace
}  // namespace fleet

PYBIND11_MODULE(_kernel, module) {
  py::class_<fleet::Kernel>(module, "Kernel")
      .def(py::init<double, double, bool, int>())
      .def("move", &fleet::Kernel::move)
      .def("collide", &fleet::Kernel::collide);
  py::class_<fleet::Linkage>(module, "Linkage").def(py::init(&fleet::make_linkage)).def("pose", &fleet::pose_kits);
  py::class_<fleet::Router>(module, "Router").def(py::init(&fleet::make_router)).def("route", &fleet::find_route);
  module.def("move_joints", &fleet::move_joints);
  module.def("scan", &fleet::scan);
  module.def("join_ints", &fleet::join_numbers<int64_t>, py::arg(), py::arg().noconvert());
  module.def("join_floats", &fleet::join_numbers<double>, py::arg(), py::arg().noconvert());
  module.def("split_ints", &fleet::split_numbers<int64_t>);
  module.def("split_floats", &fleet::split_numbers<double>);
  module.def("fill_slot", &fleet::fill_slot);
  module.def("absent_keys", &fleet::absent_keys);
  module.def("follow_lanes", &fleet::follow_lanes);
  module.def("call_uninterrupted", [](const py::function& work) {
    const fleet::DeferredInterrupt deferred;
    // One that another thread took a moment ago is known to Python, which may get to it only in the middle of the work.
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    work();
  });
}
