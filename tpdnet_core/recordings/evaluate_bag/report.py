"""The HTML report: one file, without scripts, that loads nothing."""

import base64
from collections.abc import Iterable

import cv2
import jinja2
import numpy as np

from tpdnet_core.media.images import encode_image
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.recordings.evaluate_bag.metrics import shown
from tpdnet_core.recordings.evaluate_bag.summary import Summary
from tpdnet_core.recordings.evaluate_bag.table import rows
from tpdnet_core.recordings.evaluate_bag.timeline import Timeline
from tpdnet_core.recordings.evaluate_bag.worst import Suspect

PICTURE_SIDE_PX = 800
HEADLINES = ("f1", "ego_availability", "loa", "lcr", "frames", "fps")

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lanes in {{ summary.bag }}</title>
<style>
:root { color-scheme: light dark; --rule: #8884; --ink: #2b7bd6; --good: #1f9250; --bad: #d9453a; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2rem auto; padding: 0 1rem; }
h1, dd, li { overflow-wrap: anywhere; }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--rule); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; }
dd, figure { margin: 0; }
dt, small, .quiet { opacity: .72; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid var(--rule); }
.wide { overflow-x: auto; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.better, .passed { color: var(--good); }
.worse, .failed { color: var(--bad); }
.cards { display: flex; flex-wrap: wrap; gap: .6rem; }
.cards div { flex: 1; padding: .5rem .8rem; border: 1px solid var(--rule); border-radius: 6px; }
.cards b { display: block; font-size: 1.6rem; }
.plot { display: grid; grid-template-columns: 4.5rem 1fr; gap: 0 .5rem; margin-bottom: .8rem; }
.plot figcaption, .plot .x { grid-column: 2; }
.x, .y { display: flex; justify-content: space-between; }
.y { flex-direction: column; text-align: right; }
svg { width: 100%; height: 80px; overflow: visible; background: #8881; }
.range { fill: var(--ink); opacity: .25; }
.mean { fill: none; stroke: var(--ink); stroke-width: 1.5; vector-effect: non-scaling-stroke; }
.frames { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 1rem; }
img { width: 100%; }
</style>
</head>
<body>
<h1>Lanes in {{ summary.bag }}</h1>
<div class="cards">
{% for row in rows if row.name in headlines %}
<div><small>{{ row.name }}</small><b class="{{ row.verdict }}">{{ row.value }}</b>
{% if row.baseline %}<small>baseline {{ row.baseline }}</small>{% endif %}</div>
{% endfor %}
</div>
<dl>
<dt>Images</dt><dd id="topic">{{ summary.topic }}</dd>
<dt>CameraInfo</dt><dd>{{ summary.camera_info_topic or "none" }}</dd>
<dt>Labels</dt><dd>{{ summary.labels or "none" }}</dd>
<dt>Weights</dt><dd>{{ summary.weights }}</dd>
{% if summary.baseline %}<dt>Baseline</dt><dd>{{ summary.baseline.weights }}</dd>{% endif %}
<dt>Runtime</dt><dd>{{ summary.runtime }}</dd>
</dl>
{% if summary.all_checks %}
<h2>Limits</h2>
<ul>
{% for check in summary.all_checks %}{% set verdict = "passed" if check.passed else "failed" %}
<li><b class="{{ verdict }}">{{ verdict }}</b>: {{ check }}</li>
{% endfor %}
</ul>
{% endif %}
{% if summary.warnings or (summary.baseline and summary.baseline.differences) %}
<h2>Warnings</h2>
<ul>
{% for warning in summary.warnings %}<li>{{ warning }}</li>{% endfor %}
{% for difference in (summary.baseline.differences if summary.baseline else []) %}
<li>Unlike in the baseline: {{ difference }}</li>
{% endfor %}
</ul>
{% endif %}
<h2>Metrics</h2>
<div class="wide"><table>
<tr><th>Metric</th>{% if summary.baseline %}<th class="number">Baseline</th>{% endif %}
<th class="number">This run</th><th></th><th>Meaning</th></tr>
{% for row in rows %}
<tr><td>{{ row.name }}</td>{% if summary.baseline %}<td class="number">{{ row.baseline }}</td>{% endif %}
<td class="number">{{ row.value }}</td><td class="{{ row.verdict }}">{{ row.verdict }}</td>
<td class="quiet">{{ row.meaning }}</td></tr>
{% endfor %}
</table></div>
<h2>Timelines</h2>
<p class="quiet">Where frames share a column, the line is their mean and the band their range.</p>
{% for timeline in timelines %}{% set band, line, bottom, top = timeline.paths(960, 80) %}
<figure class="plot"><figcaption>{{ timeline.title }}</figcaption>
<small class="y"><span>{{ shown(top) }}</span><span>{{ shown(bottom) }}</span></small>
<svg viewBox="0 0 960 80" preserveAspectRatio="none" role="img" aria-label="{{ timeline.title }}">
<path class="range" d="{{ band }}"/><path class="mean" d="{{ line }}"/></svg>
<small class="x"><span>frame 0</span><span>{{ timeline.frames // 2 }}</span>
<span>{{ timeline.frames - 1 }}</span></small></figure>
{% endfor %}
<h2>Worst frames</h2>
<p class="quiet">Reported lanes are coloured, or grey where tracking bridges a gap. Labels are white.</p>
<div class="frames">
{% for suspect in worst %}
<figure><img src="data:image/jpeg;base64,{{ picture(suspect) }}" alt="Frame {{ suspect.frame.index }}">
<figcaption><b>Frame {{ suspect.frame.index }}</b>: {{ suspect.concerns | join("; ") }}</figcaption></figure>
{% else %}
<p>No frame gives cause for concern.</p>
{% endfor %}
</div>
<h2>Settings</h2>
<dl>{% for name, value in summary.settings.items() %}<dt>{{ name }}</dt><dd>{{ value }}</dd>{% endfor %}</dl>
</body>
</html>
"""


def render_report(summary: Summary, timelines: Iterable[Timeline], worst: Iterable[Suspect]) -> str:
    """The page. Every value is escaped, so names from a bag stay text."""
    pages = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return pages.from_string(_PAGE).render(
        summary=summary,
        rows=rows(summary),
        headlines=HEADLINES,
        timelines=[timeline for timeline in timelines if timeline.count.any()],
        worst=worst,
        shown=shown,
        picture=_picture,
    )


def _picture(suspect: Suspect) -> str:
    image = draw_lanes(suspect.frame.image, suspect.lanes, labels=suspect.labels)
    height, width = image.shape[:2]
    if (scale := PICTURE_SIDE_PX / max(height, width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return base64.b64encode(encode_image(image, jpeg_quality=80)).decode()
