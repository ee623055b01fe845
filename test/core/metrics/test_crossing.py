import numpy as np

from tpdnet_core import Lane
from tpdnet_core.metrics.crossing import CrossingMonitor


def watch(rig, frames):
    monitor, alarms = CrossingMonitor(), []
    for lanes in frames:
        result = rig.show(lanes)
        monitor.add(result.topology, result.crossing, result.time_s)
        alarms.append(monitor.alarm)
    return monitor, alarms


def crossed():
    ys = np.linspace(719, 350, 30)
    return [Lane(np.stack([np.linspace(*xs, 30), ys], axis=1)) for xs in ((300, 700), (900, 580))]


def test_a_fork_counts_in_lcr_but_raises_no_alarm(make_rig):
    rig = make_rig(fps=10)
    branch = rig.line(-1.8, fork=-0.1)
    branch.points[:, 0] -= 4
    monitor, alarms = watch(rig, [[rig.line(-1.8), branch]] * 40)
    assert monitor.counts.lcr == 1
    assert not any(alarms)


def test_only_lasting_crossings_raise_the_alarm_and_it_clears(make_rig):
    rig = make_rig(fps=10)
    clean = [rig.line(1.8), rig.line(-1.8)]
    assert not any(watch(rig, [crossed()] * 4 + [clean] * 30 + [crossed()] * 8 + [clean] * 5)[1])
    monitor, alarms = watch(rig, [clean] * 30 + [crossed()] * 15 + [clean] * 25)
    assert alarms[44] and not alarms[-1]
    assert (monitor.counts.loa, monitor.crossing_share) == (1, 0)


def test_the_alarm_works_with_zero_stamps_and_restarts_with_time(make_rig):
    rig = make_rig(fps=np.inf)
    rig.stamp_s = 0.0
    monitor, alarms = watch(rig, [crossed()] * 40)
    assert alarms[-1]
    rig.pipeline.reset()
    result = rig.show(crossed())
    monitor.add(result.topology, result.crossing, result.time_s)
    assert not monitor.alarm and monitor.counts.pairs == 1
