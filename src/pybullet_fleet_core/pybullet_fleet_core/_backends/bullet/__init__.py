"""Rigid-body dynamics on PyBullet. Nothing else imports that, and this is imported on first use."""
