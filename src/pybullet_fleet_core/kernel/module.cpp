// The Python module. It checks the type and size of every array before the kernel sees it.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string>

#include "interrupts.hpp"
#include "stepper.hpp"

namespace py = pybind11;

namespace fleet {
namespace {

constexpr int MAX_THREADS = 256;
constexpr int64_t MAX_ROWS = int64_t{1} << 26;

class Kernel {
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
    arrays_.clear();
    World& w = world_;
    const Checked<uint8_t> rows = view<uint8_t, uint8_t>(signals, "signals");
    if (rows.size > MAX_ROWS) throw py::value_error("there are too many rows");
    w.rows = static_cast<int>(rows.size);
    w.signals = const_cast<uint8_t*>(rows.data);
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
    const std::vector<int64_t>* keys;
    {
      const py::gil_scoped_release released;
      keys = &stepper_.collide(world_);
    }
    py::array_t<int64_t> result(static_cast<py::ssize_t>(keys->size()));
    std::copy(keys->begin(), keys->end(), result.mutable_data());
    arrays_.clear();
    return result;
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

  // An array of Scalar, seen as rows of type Row. It is kept alive until the step is over.
  template <class Scalar, class Row>
  Checked<Row> view(py::handle object, const char* name) {
    if (!object || !py::isinstance<py::array_t<Scalar, py::array::c_style>>(object)) {
      throw py::type_error(std::string(name) + " is not a contiguous array of the right type");
    }
    const auto& array = arrays_.emplace_back(py::reinterpret_borrow<py::array>(object));
    const size_t bytes = static_cast<size_t>(array.size()) * sizeof(Scalar);
    if (!array.writeable() || reinterpret_cast<uintptr_t>(array.data()) % alignof(Row) || bytes % sizeof(Row)) {
      throw py::value_error(std::string(name) + " is read-only, misaligned or of the wrong width");
    }
    return {static_cast<const Row*>(array.data()), static_cast<int64_t>(bytes / sizeof(Row))};
  }

  template <class Scalar, class Row>
  void whole(Checked<Row>& target, const py::dict& source, const char* name) {
    target = view<Scalar, Row>(PyDict_GetItemString(source.ptr(), name), name);
  }

  template <class Scalar, class Row>
  void column(Row*& target, const py::dict& source, const char* name) {
    Checked<Row> rows;
    whole<Scalar>(rows, source, name);
    if (rows.size < world_.rows) throw py::value_error(std::string(name) + " has too few rows");
    target = const_cast<Row*>(rows.data);
  }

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
  }

  void bind_scene(const py::dict& scene) {
    World& w = world_;
    column<int64_t>(w.kit, scene, "kit");
    column<bool>(w.awake, scene, "awake");
    whole<int64_t>(w.kit_range, scene, "kit_range");
    whole<double>(w.kit_bounds, scene, "kit_bounds");
    whole<int64_t>(w.static_owner, scene, "static_owner");
    whole<double>(w.tree, scene, "tree");
    whole<int64_t>(w.powered, scene, "powered");
    whole<double>(w.chargers, scene, "chargers");
  }

  void bind_parts(Parts& parts, const py::dict& source) {
    whole<int64_t>(parts.shape, source, "shape");
    whole<double>(parts.frame, source, "frame");
    whole<double>(parts.vertices, source, "vertices");
  }

  World world_{};
  Stepper stepper_;
  std::vector<py::array> arrays_;
  bool busy_ = false, moved_ = false;
};

}  // namespace
}  // namespace fleet

PYBIND11_MODULE(_kernel, module) {
  py::class_<fleet::Kernel>(module, "Kernel")
      .def(py::init<double, double, bool, int>())
      .def("move", &fleet::Kernel::move)
      .def("collide", &fleet::Kernel::collide);
  module.def("call_uninterrupted", [](const py::function& work) {
    const fleet::DeferredInterrupt deferred;
    work();
  });
}
