# Follows the recipe for official ROS 2 Jazzy in docs/vehicle.md.
name: jazzy
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-24.04
    container: ros:jazzy-ros-base
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with: {path: src/cabin_monitor}
      - name: Install
        run: |
          source /opt/ros/jazzy/setup.bash
          apt-get update && apt-get install -y python3-venv && rosdep update
          rosdep install --from-paths src/cabin_monitor src/cabin_monitor/msg --ignore-src -y
          python3 -m venv --system-site-packages .venv && source .venv/bin/activate
          pip install 'numpy<2' './src/cabin_monitor[dev]' && pip uninstall -y cabin_monitor
          python -m colcon build --base-paths src src/cabin_monitor/msg
      - name: Test
        run: |
          source .venv/bin/activate && source install/setup.bash
          export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
          cd src/cabin_monitor && python -m pytest -p no:launch_testing -p no:launch_ros
