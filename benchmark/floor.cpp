// The floor: the least that a step of the grid workload can cost, as a bare loop and a grid. floor.py runs it.
//
// Points speed up toward their goals and brake for them. Then all go into a grid, and each pair of cubes that overlap
// is counted. There is no sweep, heading, shape, limit of a robot's own, report or action, and no check.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

namespace {

constexpr double SIDE = 0.1;  // Of a cube.

struct Point {
  double x, y;
};

struct Mover {
  Point direction;
  double left, speed;
  size_t row;
};

struct Settings {
  double robots, movers, timestep, max_speed, max_accel, warm_up, steps, brute_force;
};

void drive(std::vector<Mover>& movers, std::vector<Point>& points, const Settings& s) {
  for (Mover& mover : movers) {
    const double stoppable = std::sqrt(2 * s.max_accel * mover.left);
    const double speed = std::min({mover.speed + s.max_accel * s.timestep, s.max_speed, stoppable});
    const double stride = std::min((mover.speed + speed) / 2 * s.timestep, mover.left);
    mover.speed = speed;
    mover.left -= stride;
    points[mover.row].x += mover.direction.x * stride;
    points[mover.row].y += mover.direction.y * stride;
  }
}

bool touch(Point a, Point b) { return (std::abs(a.x - b.x) <= SIDE) & (std::abs(a.y - b.y) <= SIDE); }

int64_t count_all_pairs(const std::vector<Point>& points) {
  int64_t pairs = 0;
  for (size_t a = 0; a < points.size(); ++a) {
    for (size_t b = 0; b < a; ++b) pairs += touch(points[a], points[b]);
  }
  return pairs;
}

// A plain array of cells over the field, each with a chain of the points in it.
class Grid {
 public:
  Grid(Point low, Point high)
      : low_{low.x - 1, low.y - 1}, columns_(cell(high.x + 1, low_.x) + 1), rows_(cell(high.y + 1, low_.y) + 1) {}

  int64_t count_pairs(const std::vector<Point>& points) {
    heads_.assign(columns_ * rows_, -1);
    next_.resize(points.size());
    int64_t pairs = 0;
    for (size_t row = 0; row < points.size(); ++row) {
      const Point point = points[row];
      const int64_t x0 = cell(point.x - SIDE, low_.x), x1 = cell(point.x + SIDE, low_.x);
      const int64_t y0 = cell(point.y - SIDE, low_.y), y1 = cell(point.y + SIDE, low_.y);
      for (int64_t y = y0; y <= y1; ++y) {
        for (int64_t x = x0; x <= x1; ++x) {
          for (int32_t other = heads_[y * columns_ + x]; other >= 0; other = next_[other]) {
            pairs += touch(point, points[other]);
          }
        }
      }
      int32_t& head = heads_[cell(point.y, low_.y) * columns_ + cell(point.x, low_.x)];
      next_[row] = head;
      head = static_cast<int32_t>(row);
    }
    return pairs;
  }

 private:
  static constexpr double CELL = 0.5;  // The quickest of those from 0.3 to 2 m.

  static int64_t cell(double at, double low) { return static_cast<int64_t>((at - low) * (1 / CELL)); }

  Point low_;
  int64_t columns_, rows_;
  std::vector<int32_t> heads_, next_;
};

template <class T>
bool read(T* items, size_t count) {
  return std::fread(items, sizeof(T), count, stdin) == count;
}

}  // namespace

// Standard input has doubles: the settings, x and y of each robot, and the row and the goal of each that drives.
int main() {
  Settings s;
  if (!read(&s, 1)) return 1;
  std::vector<Point> points(static_cast<size_t>(s.robots));
  if (!read(points.data(), points.size())) return 1;
  const std::vector<Point> starts = points;
  std::vector<Point> places = points;
  std::vector<Mover> movers(static_cast<size_t>(s.movers));
  for (Mover& mover : movers) {
    double row;
    Point goal;
    if (!read(&row, 1) || !read(&goal, 1)) return 1;
    const Point start = points.at(static_cast<size_t>(row));
    const double left = std::hypot(goal.x - start.x, goal.y - start.y);
    mover = {{(goal.x - start.x) / left, (goal.y - start.y) / left}, left, 0, static_cast<size_t>(row)};
    places.push_back(goal);
  }
  Point low = places.at(0), high = low;
  for (const Point place : places) {
    low = {std::min(low.x, place.x), std::min(low.y, place.y)};
    high = {std::max(high.x, place.x), std::max(high.y, place.y)};
  }

  Grid grid(low, high);
  int64_t pairs = 0;
  const auto run = [&](double steps) {
    for (int step = 0; step < steps; ++step) {
      drive(movers, points, s);
      pairs += s.brute_force != 0 ? count_all_pairs(points) : grid.count_pairs(points);
    }
  };
  run(s.warm_up);
  const std::clock_t cpu = std::clock();
  const auto wall = std::chrono::steady_clock::now();
  run(s.steps);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - wall;
  const double cpu_ms = static_cast<double>(std::clock() - cpu) * 1000 / CLOCKS_PER_SEC;

  double distance = 0;
  for (size_t row = 0; row < points.size(); ++row) {
    distance += std::hypot(points[row].x - starts[row].x, points[row].y - starts[row].y);
  }
  std::printf("{\"step_ms\": %.6g, \"step_cpu_ms\": %.6g, \"distance_m\": %.3f, \"overlaps\": %lld}\n",
              taken.count() / s.steps, cpu_ms / s.steps, distance, static_cast<long long>(pairs));
}
