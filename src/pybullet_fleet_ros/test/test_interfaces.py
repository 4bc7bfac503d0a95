"""What the interfaces promise of themselves."""

from pybullet_fleet_core import ErrorCode
from pybullet_fleet_msgs import msg
from pybullet_fleet_msgs.action import MoveAction


def test_error_codes_are_those_of_the_core():
    names = [name for name in vars(type(msg.ErrorCode)) if name[0].isupper()]
    constants = {name: getattr(msg.ErrorCode, name) for name in names}
    assert constants == {code.name: code.value for code in ErrorCode}


def test_a_goal_of_move_many_has_the_fields_of_an_action_goal():
    assert msg.MoveGoal.get_fields_and_field_types() == MoveAction.Goal.get_fields_and_field_types()
