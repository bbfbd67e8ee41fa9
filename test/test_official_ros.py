"""These need packages that only official ROS has, and skip elsewhere."""

import random

import numpy as np
import pytest

from cabin_monitor.core.stamps import SECOND
from cabin_monitor.core.synchronizer import DeadlineSynchronizer
from cabin_monitor.graph.rig import Rig
from cabin_monitor.sensors.images import decode_compressed, decode_raw

NEEDS_ROS = "needs official ROS 2"
CHANNELS = {
    "bgr8": 3,
    "rgb8": 3,
    "bgra8": 4,
    "rgba8": 4,
    "mono8": 1,
    "yuv422": 2,
    "yuv422_yuy2": 2,
    "bayer_rggb8": 1,
    "bayer_gbrg8": 1,
    "mono16": 2,
}


@pytest.mark.parametrize("encoding", CHANNELS)
def test_our_image_conversion_equals_cv_bridges(encoding):
    bridge = pytest.importorskip("cv_bridge", reason=NEEDS_ROS).CvBridge()
    from sensor_msgs.msg import Image

    step = 8 * CHANNELS[encoding]
    message = Image(
        height=6, width=8, encoding=encoding, step=step, data=random.Random(0).randbytes(6 * step)
    )
    theirs = bridge.imgmsg_to_cv2(message, "bgr8")
    assert np.abs(decode_raw(message).astype(int) - theirs).max() <= (encoding == "mono16")
    jpeg = bridge.cv2_to_compressed_imgmsg(theirs)
    assert np.array_equal(decode_compressed(jpeg), bridge.compressed_imgmsg_to_cv2(jpeg, "bgr8"))


def test_our_synchronizer_equals_the_approximate_one_until_an_input_is_lost():
    message_filters = pytest.importorskip("message_filters", reason=NEEDS_ROS)
    from cabin_monitor_msgs.msg import Vitals
    from rclpy.node import Node

    from cabin_monitor.ros.runtime import ros_runtime

    theirs, ours, jitter = [], [], random.Random(0)
    with ros_runtime(Rig()) as runtime:
        runtime.add(node := Node("tester"))
        publishers = [node.create_publisher(Vitals, topic, 10) for topic in ("/one", "/other")]
        subscribers = [
            message_filters.Subscriber(node, Vitals, topic) for topic in ("/one", "/other")
        ]
        approximate = message_filters.ApproximateTimeSynchronizer(subscribers, 10, slop=0.2)
        approximate.registerCallback(lambda *messages: theirs.append(messages))
        deadline = DeadlineSynchronizer([SECOND, SECOND], length=SECOND)
        deadline.connectInput(subscribers)
        deadline.registerCallback(
            lambda *slots: ours.append(tuple(s.samples[-1] if s.present else None for s in slots))
        )
        arrived = []
        for subscriber in subscribers:
            subscriber.registerCallback(arrived.append)
        runtime.spin_until(lambda: all(one.get_subscription_count() for one in publishers))
        for second in range(1, 13):
            alive = publishers if second <= 10 else publishers[:1]
            arrived.clear()
            for publisher in alive:
                message = Vitals()
                message.header.stamp.sec, message.header.stamp.nanosec = (
                    second,
                    jitter.randrange(SECOND // 10),
                )
                publisher.publish(message)
            runtime.spin_until(lambda alive=alive: len(arrived) == len(alive))
            deadline.tick(second * SECOND + SECOND // 2)
    assert len(theirs) == 10
    assert ours[:10] == theirs
    assert [(one is not None, other) for one, other in ours[10:]] == [(True, None)] * 2
