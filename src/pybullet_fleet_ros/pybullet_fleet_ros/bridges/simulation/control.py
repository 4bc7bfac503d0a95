"""``get_simulator_features``, ``get_simulation_state``, ``set_simulation_state`` and ``reset_simulation``"""

from typing import Any

from simulation_interfaces.msg import SimulationState, SimulatorFeatures
from simulation_interfaces.srv import GetSimulationState, GetSimulatorFeatures, ResetSimulation, SetSimulationState

from ... import qos
from ...context import Context
from .answers import RefusedError, require_live, serve, unsupported

_ALWAYS = (
    SimulatorFeatures.ENTITY_BOUNDS_BOX,
    SimulatorFeatures.ENTITY_CATEGORIES,
    SimulatorFeatures.ENTITY_STATE_GETTING,
    SimulatorFeatures.SIMULATION_STATE_GETTING,
    SimulatorFeatures.SIMULATION_STATE_SETTING,
    SimulatorFeatures.SIMULATION_STATE_PAUSE,
    SimulatorFeatures.STEP_SIMULATION_SINGLE,
    SimulatorFeatures.STEP_SIMULATION_MULTIPLE,
    SimulatorFeatures.STEP_SIMULATION_ACTION,
)
_UNLESS_PLAYING_BACK = (
    SimulatorFeatures.SPAWNING,
    SimulatorFeatures.SPAWNING_RESOURCE_STRING,
    SimulatorFeatures.DELETING,
    SimulatorFeatures.ENTITY_STATE_SETTING,
    SimulatorFeatures.SIMULATION_RESET,
    SimulatorFeatures.SIMULATION_RESET_SPAWNED,
)
_SCOPES, _OUTCOMES = ResetSimulation.Request, SetSimulationState.Response
_EVERYTHING = _SCOPES.SCOPE_STATE | _SCOPES.SCOPE_SPAWNED


class Control:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._live = context.playback is None
        self._start = context.sim.snapshot() if self._live else b""
        self._originals = context.sim.objects
        context.node.create_service(
            GetSimulatorFeatures, "get_simulator_features", self._features, qos_profile=qos.REQUESTS
        )
        serve(context, GetSimulationState, "get_simulation_state", self._get_state)
        serve(context, SetSimulationState, "set_simulation_state", self._set_state, changes=True)
        serve(context, ResetSimulation, "reset_simulation", self._reset, changes=True)

    def _features(self, request: Any, response: Any) -> Any:
        response.features = SimulatorFeatures(
            features=sorted(_ALWAYS + _UNLESS_PLAYING_BACK * self._live),
            spawn_formats=["sdf", "urdf"] * self._live,
            custom_info="pybullet_fleet. /clock never goes back, also on a reset.",
        )
        return response

    @property
    def _state(self) -> int:
        pacer, states = self._context.pacer, SimulationState
        if pacer.quitting:
            return int(states.STATE_QUITTING)
        return int(
            states.STATE_STOPPED if pacer.stopped else states.STATE_PAUSED if pacer.paused else states.STATE_PLAYING
        )

    def _get_state(self, request: Any, response: Any) -> None:
        response.state.state = self._state

    def _set_state(self, request: Any, response: Any) -> None:
        context, pacer, target = self._context, self._context.pacer, request.state.state
        if target == self._state and not pacer.stepping:
            raise RefusedError(_OUTCOMES.ALREADY_IN_TARGET_STATE, "The simulation is in that state already.")
        if pacer.quitting:
            raise RefusedError(_OUTCOMES.INCORRECT_TRANSITION, "The simulator is shutting down.")
        if target == SimulationState.STATE_PLAYING:
            if context.clock.exhausted or (context.playback is not None and context.playback.over):
                raise RefusedError(_OUTCOMES.STATE_TRANSITION_ERROR, "Time has reached its end.")
            pacer.paused = False
        elif target == SimulationState.STATE_PAUSED:
            pacer.halt()
        elif target == SimulationState.STATE_STOPPED:
            self._start_again()
            pacer.paused = pacer.stopped = True
        elif target == SimulationState.STATE_QUITTING:
            context.node.get_logger().info("A client has asked the simulator to quit.")
            pacer.quitting = True
        else:
            message = f"The state must be stopped (0), playing (1), paused (2) or quitting (3), got {target}."
            raise RefusedError(_OUTCOMES.INCORRECT_TRANSITION, message)

    def _reset(self, request: Any, response: Any) -> None:
        context, scope = self._context, request.scope
        require_live(context)
        if scope == _SCOPES.SCOPE_DEFAULT or scope & _EVERYTHING == _EVERYTHING:
            self._start_again()
        elif scope == _SCOPES.SCOPE_SPAWNED:
            kept = {each.name for each in self._originals if each.exists}
            if spawned := [each for each in context.sim.objects if each.name not in kept]:
                context.sim.group(spawned).remove()
                context.clock.nudge()
        elif scope & _SCOPES.SCOPE_TIME:
            raise unsupported("/clock never goes back, since tf2's listeners would then drop new poses as old ones.")
        else:
            raise unsupported(
                f"The scope {scope} is not supported: reset everything, or only what was spawned. To return to a state "
                "with spawned entities in it, use fleet/save_snapshot and fleet/load_snapshot."
            )

    def _start_again(self) -> None:
        require_live(self._context)
        self._context.sim.restore(self._start)
        self._context.pacer.end_requests()
        self._originals = self._context.sim.objects
