"""The names of the topics that the graph itself publishes."""

import re

ALERTS = "/cabin/alerts"
STATE = "/cabin/state"
WINDOWS = "/cabin/windows"
VEHICLE = "/cabin/vehicle"
DRIVE = "/cabin/drive"
BREATHING = "/cabin/breathing"
HANDS = "/cabin/hands"
STRESS = "/cabin/stress"
FATIGUE = "/cabin/fatigue"
RHYTHM = "/cabin/rhythm"
ACKNOWLEDGEMENTS = "/cabin/acknowledgements"
ACKNOWLEDGE = "/cabin/acknowledge"  # a service
MARKERS = "/cabin/markers"
TRANSFORMS = "/tf"

VALID_TOPIC = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")


def token(name: str) -> str:
    """A user's name for a seat or camera, as ROS allows it in a topic or node name."""
    kept = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    return kept if kept[:1].isalpha() else f"n{kept or name.encode().hex()}"


def observation(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/observation"


def masked(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/masked/compressed"


def scanned(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/scanned"


def vitals(seat: str) -> str:
    return f"/cabin/seats/{token(seat)}/vitals"


def features(seat: str) -> str:
    return f"/cabin/seats/{token(seat)}/features"


def abnormal(seat: str) -> str:
    return f"/cabin/seats/{token(seat)}/abnormal"


def annotated(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/annotated/compressed"


def image(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/image_raw/compressed"


def pan_state(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/pan/state"


def pan_command(camera: str) -> str:
    return f"/cabin/cameras/{token(camera)}/pan/command"


def in_namespace(topic: str) -> str:
    """The name that a node uses: our own topics follow its namespace, and others do not."""
    return topic[1:] if topic.startswith("/cabin/") else topic
