import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from pybullet_fleet_core import FleetError, Pose
from pybullet_fleet_core import geometry as g

HALF_TURNS = np.vstack([np.eye(3) * np.pi, np.full((1, 3), np.pi / np.sqrt(3))])
ROTVECS = np.vstack([np.random.default_rng(1).normal(size=(200, 3)), HALF_TURNS, [[0, 0, 0], [1e-10, 0, 0]]])
A = Rotation.from_rotvec(ROTVECS)
B = Rotation.from_rotvec(np.random.default_rng(2).normal(size=ROTVECS.shape))
VECTORS = np.random.default_rng(3).normal(size=ROTVECS.shape)


def assert_same_rotation(quats, expected):
    np.testing.assert_allclose(np.linalg.norm(quats, axis=-1), 1, atol=1e-12)
    np.testing.assert_allclose(Rotation.from_quat(quats).as_matrix(), expected.as_matrix(), atol=1e-12)


def test_products_and_rotated_vectors_agree_with_scipy():
    assert_same_rotation(g.quat_multiply(A.as_quat(), B.as_quat()), A * B)
    assert_same_rotation(g.quat_conjugate(A.as_quat()), A.inv())
    np.testing.assert_allclose(g.quat_rotate_vector(A.as_quat(), VECTORS), A.apply(VECTORS), atol=1e-12)


def test_one_value_broadcasts_against_a_batch():
    np.testing.assert_allclose(g.quat_rotate_vector(A[5].as_quat(), VECTORS), A[5].apply(VECTORS), atol=1e-12)
    assert g.quat_multiply((0, 0, 0, 1), [0, 0, 1, 0]).tolist() == [0, 0, 1, 0]
    assert_same_rotation(g.quat_from_matrix(A[5].as_matrix()), A[5])


def test_rotation_vectors_agree_with_scipy():
    assert_same_rotation(g.quat_from_rotvec(ROTVECS), A)
    np.testing.assert_allclose(g.quat_to_rotvec(-B.as_quat()), B.as_rotvec(), atol=1e-12)


def test_matrices_agree_with_scipy():
    np.testing.assert_allclose(g.quat_to_matrix(A.as_quat()), A.as_matrix(), atol=1e-12)
    assert_same_rotation(g.quat_from_matrix(A.as_matrix()), A)


def test_euler_angles_agree_with_scipy():
    assert_same_rotation(g.quat_from_euler(VECTORS), Rotation.from_euler("xyz", VECTORS))
    np.testing.assert_allclose(g.quat_to_euler(B.as_quat()), B.as_euler("xyz"), atol=1e-12)
    np.testing.assert_allclose(g.quat_to_yaw(B.as_quat()), B.as_euler("xyz")[:, 2], atol=1e-12)


@pytest.mark.parametrize("pitch", [np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-9])
def test_euler_angles_at_the_poles_give_the_same_rotation(pitch):
    rotation = Rotation.from_euler("xyz", [0.3, pitch, -1.1])
    assert_same_rotation(g.quat_from_euler(g.quat_to_euler(rotation.as_quat())), rotation)


def test_slerp_agrees_with_scipy_whatever_the_signs():
    fractions = np.linspace(0, 1, 7)
    for index in range(30):
        expected = Slerp([0, 1], Rotation.concatenate([A[index], B[index]]))(fractions)
        assert_same_rotation(g.quat_slerp(A[index].as_quat(), B[index].as_quat() * (-1) ** index, fractions), expected)


def test_poses_compose_and_invert():
    outer, inner = Pose.from_xyz(1, 2, 3, yaw=np.pi / 2), Pose.from_euler((1, 0, 0), (0, 0, 0.5))
    assert (outer * inner).position == pytest.approx((1, 3, 3))
    assert (outer * inner).yaw == pytest.approx(np.pi / 2 + 0.5)
    assert (outer.inverse() * outer * inner).position == pytest.approx(inner.position)


def test_a_pose_holds_plain_floats_and_a_unit_quaternion():
    pose = Pose(np.array([1, 2, 3]), (0, 0, 0, 2))
    assert pose == Pose.from_xyz(1.0, 2.0, 3.0)
    assert {type(value) for value in pose.position + pose.orientation} == {float}


@pytest.mark.parametrize(
    "make",
    [
        lambda: Pose.from_xyz(np.nan, 0, 0),
        lambda: Pose.from_xyz(0, 0, 0, yaw=np.inf),
        lambda: Pose((0, 0)),
        lambda: Pose("123"),
        lambda: Pose(None),
        lambda: Pose((0, 0, 0), (0, 0, 0, 0)),
        lambda: g.quat_multiply((0, 0, 1), (0, 0, 0, 1)),
    ],
)
def test_what_is_no_pose_is_refused(make):
    with pytest.raises(FleetError):
        make()
