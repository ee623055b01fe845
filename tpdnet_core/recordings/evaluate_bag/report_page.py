"""The report's template, for Jinja."""

PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lanes in {{ summary.bag }}</title>
<style>
:root { color-scheme: light dark; --rule: #8884; --ink: #2b7bd6; --good: #1f9250; --bad: #d9453a; }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 1150px; margin: 1rem auto; padding: 0 1rem; }
h1, dd, li { overflow-wrap: anywhere; }
h1 { font-size: 1.1rem; margin: 0; opacity: .72; }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--rule); }
ul { margin: .5rem 0; padding-left: 1.2rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; }
dd, figure { margin: 0; }
dt, small, .quiet { opacity: .72; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .15rem .6rem; border-bottom: 1px solid var(--rule); }
.verdict { font-size: 1.25rem; font-weight: 600; margin: .1rem 0 .6rem; }
.wide { overflow-x: auto; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.when { white-space: nowrap; width: 1%; }
.better, .passed { color: var(--good); }
.worse, .failed { color: var(--bad); }
.cards { display: flex; flex-wrap: wrap; gap: .5rem; margin-bottom: .7rem; }
.cards div { flex: 1 1 7rem; padding: .3rem .6rem; border: 1px solid var(--rule); border-radius: 6px; }
.cards b { display: block; font-size: 1.35rem; }
.cards small { display: block; line-height: 1.25; }
.plot { display: grid; grid-template-columns: 3.6rem 1fr; gap: 0 .5rem; margin: .4rem 0; }
.plot figcaption, .plot .x, .plot svg { grid-column: 2; }
.x, .y { display: flex; justify-content: space-between; }
.y { flex-direction: column; text-align: right; }
svg { width: 100%; height: 72px; overflow: visible; background: #8881; }
svg.strip { height: 22px; margin-bottom: 2px; }
.both { --fill: #3fae6a; } .partly { --fill: #e6c02e; } .none { --fill: #777; }
.suspect { --fill: #e0372b; } .bad { --fill: #8a3fb5; }
rect { fill: var(--fill); }
.shade { opacity: .16; }
.key { margin-left: .8rem; padding-left: .3rem; border-left: .8rem solid var(--fill); white-space: nowrap; }
.interval { fill: var(--ink); opacity: .2; }
.range { fill: var(--ink); opacity: .5; }
.mean, .baseline { fill: none; stroke: var(--ink); stroke-width: 1.6; vector-effect: non-scaling-stroke; }
.baseline { stroke: #c77800; stroke-width: 1.2; }
.frames { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 1rem; }
img { width: 100%; }
</style>
</head>
<body>
{% macro axis() %}<small class="x">{% for tick in ticks %}<span>{{ tick }}</span>{% endfor %}</small>
{% endmacro %}
{% macro strip(name, runs) %}
<small class="y">{{ name }}</small>
<svg class="strip" viewBox="0 0 1000 1" preserveAspectRatio="none" role="img" aria-label="State {{ name }}">
{% for grade, x, width in runs %}<rect class="{{ grade }}" x="{{ x }}" width="{{ width }}" height="1"/>
{% endfor %}</svg>
{% endmacro %}
<h1>Lanes in {{ summary.bag }}</h1>
<p class="verdict">{{ verdict }}</p>
<div class="cards">
{% for name, headline in headlines.items() %}
<div><b>{{ headline.value }}</b><small>{{ headline.meaning }}</small>
{% if name in earlier_headlines %}<small>Baseline: {{ earlier_headlines[name].value }}</small>{% endif %}
</div>
{% endfor %}
</div>
<figure class="plot"><figcaption>State<small>
<span class="key both">both sides seen</span> <span class="key partly">one side, or carried</span>
<span class="key none">no ego lane</span> <span class="key suspect">reported, but doubtful</span>
{% if log.counts.bad %}<span class="key bad">cannot be decoded</span>{% endif %}</small></figcaption>
{{ strip("this run" if earlier_grades else "", grades) }}
{% if earlier_grades %}{{ strip("baseline", earlier_grades) }}{% endif %}
{{ axis() }}</figure>
{% if stretches %}
<div class="wide"><table id="stretches">
{% for stretch, causes, pictured in stretches %}
<tr><td class="when"><b>{{ clock(stretch.start_s) }}
{% if stretch.last > stretch.first %} to {{ clock(stretch.end_s) }}{% endif %}</b></td>
<td class="when quiet">{% if stretch.last > stretch.first %}frames {{ stretch.first }} to {{ stretch.last }}
{% else %}frame {{ stretch.first }}{% endif %}</td><td>{{ causes }}</td>
<td class="when">{% if pictured is not none %}<a href="#frame-{{ pictured }}">picture</a>{% endif %}</td></tr>
{% endfor %}
</table></div>
{% if log.counts.stretches > stretches | length %}
<small>These are the worst {{ stretches | length }}. The strip shows all, and frames.csv each frame.</small>
{% endif %}
{% endif %}
<ul>
{% for check in summary.all_checks %}{% set outcome = "passed" if check.passed else "failed" %}
<li><b class="{{ outcome }}">Limit {{ outcome }}</b>: {{ check }}</li>
{% endfor %}
{% for warning in summary.all_warnings %}<li><b>Warning</b>: {{ warning }}</li>{% endfor %}
</ul>
{% for plot in plots %}
<figure class="plot"><figcaption>{{ plot.title }}
{% if loop.first %}<small>{% if plot.paths.interval %}The pale band is the 90 % interval.{% endif %}
{% if plot.baseline %} The baseline is orange.{% endif %}</small>{% endif %}</figcaption>
<small class="y"><span>{{ plot.top }}</span><span>{{ plot.bottom }}</span></small>
<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="{{ plot.title }}">
{% for grade, x, width in grades if grade not in ("both", "partly") %}
<rect class="shade {{ grade }}" x="{{ x }}" width="{{ width }}" height="100"/>{% endfor %}
<path class="interval" d="{{ plot.paths.interval }}"/><path class="range" d="{{ plot.paths.range }}"/>
{% if plot.baseline %}<path class="baseline" d="{{ plot.baseline }}"/>{% endif %}
<path class="mean" d="{{ plot.paths.mean }}"/></svg>
{% if loop.last or loop.index is divisibleby 3 %}{{ axis() }}{% endif %}</figure>
{% endfor %}
<p class="quiet">Where frames share a column, the line is their mean, the dark band their range, and the state
their worst. Without labels, a result that is steady and wrong looks sound: look at the pictures too.</p>
<h2>Worst frames</h2>
<p class="quiet">A dotted stretch is inferred, and not seen. Edges are orange, and labels magenta.</p>
<div class="frames">
{% for suspect in worst %}
<figure id="frame-{{ suspect.frame.index }}">
<img src="data:image/jpeg;base64,{{ picture(suspect) }}" alt="Frame {{ suspect.frame.index }}">
<figcaption><b>Frame {{ suspect.frame.index }}, at {{ clock(suspect.time_s) }}</b>:
{{ suspect.concerns | join("; ") }}</figcaption></figure>
{% else %}
<p>No frame gives cause for concern.</p>
{% endfor %}
</div>
{% if summary.baseline and summary.baseline.chosen_differences %}
<h2>Differences from the baseline</h2>
<ul>{% for difference in summary.baseline.chosen_differences %}<li>{{ difference }}</li>{% endfor %}</ul>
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
<h2>Inputs and settings</h2>
<dl>
<dt>Images</dt><dd id="topic">{{ summary.topic }}</dd>
<dt>CameraInfo</dt><dd>{{ summary.camera_info_topic or "none" }}</dd>
<dt>Labels</dt><dd>{{ summary.labels or "none" }}</dd>
<dt>Weights</dt><dd>{{ summary.weights }}</dd>
{% if summary.baseline %}<dt>Baseline</dt><dd>{{ summary.baseline.weights }}</dd>{% endif %}
<dt>Runtime</dt><dd>{{ summary.runtime }}</dd>
<dt>Release</dt><dd>{{ summary.release }}</dd>
{% for name, value in summary.settings.items() %}<dt>{{ name }}</dt><dd>{{ value }}</dd>{% endfor %}
</dl>
</body>
</html>
"""
