const WIDTH = 960;
const MARGIN = { left: 60, right: 30, top: 12, bottom: 44 };

export interface Axis {
  title: string;
  /** Where a value lies along the axis, from 0 to 1. */
  position(value: number): number;
  ticks: { value: number; label: string }[];
}

export interface Series {
  name: string;
  /** The CSS class that colours it. */
  tone: string;
  shape: 'line' | 'area' | 'dots' | 'marker' | 'rule';
  points: { x: number; y: number; hint?: string }[];
}

export interface Chart {
  title: string;
  caption: string;
  height: number;
  x: Axis;
  y: Axis;
  series: Series[];
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
}

function tag(name: string, attributes: Record<string, string | number>, content = ''): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => `${key}="${typeof value === 'number' ? value.toFixed(1) : escapeHtml(value)}"`,
  );
  return `<${[name, ...pairs].join(' ')}>${content}</${name}>`;
}

interface Frame {
  x(value: number): number;
  y(value: number): number;
  bottom: number;
}

function drawSeries({ tone, shape, points }: Series, frame: Frame): string {
  const attributes = { class: `${tone} ${shape}` };
  if (shape === 'dots' || shape === 'marker') {
    const dots = points.map(({ x, y, hint = '' }) =>
      tag(
        'circle',
        { cx: frame.x(x), cy: frame.y(y), r: shape === 'dots' ? 3.5 : 7 },
        tag('title', {}, escapeHtml(hint)),
      ),
    );
    return tag('g', attributes, dots.join(''));
  }
  const path = `M${points.map(({ x, y }) => `${frame.x(x).toFixed(1)},${frame.y(y).toFixed(1)}`).join('L')}`;
  const closing = shape === 'area' ? `V${String(frame.bottom)}H${String(MARGIN.left)}Z` : '';
  return tag('path', { ...attributes, d: path + closing });
}

function drawAxes({ x, y, height }: Chart, frame: Frame): string {
  const horizontal = y.ticks.map(({ value, label }) => {
    const at = frame.y(value);
    const line = tag('line', { class: 'grid', x1: MARGIN.left, x2: WIDTH - MARGIN.right, y1: at, y2: at });
    return line + tag('text', { x: MARGIN.left - 8, y: at + 4, 'text-anchor': 'end' }, escapeHtml(label));
  });
  const vertical = x.ticks.map(({ value, label }) =>
    tag('text', { x: frame.x(value), y: frame.bottom + 18, 'text-anchor': 'middle' }, escapeHtml(label)),
  );
  const titles = [
    tag('text', { x: WIDTH / 2, y: height - 4, 'text-anchor': 'middle' }, escapeHtml(x.title)),
    tag(
      'text',
      { transform: 'rotate(-90)', x: -frame.bottom / 2, y: 12, 'text-anchor': 'middle' },
      escapeHtml(y.title),
    ),
  ];
  return [...horizontal, ...vertical, ...titles].join('');
}

/** A chart with its heading and legend, as HTML with inline SVG. */
export function drawChart(chart: Chart): string {
  const { title, caption, height, series } = chart;
  const bottom = height - MARGIN.bottom;
  const inside = (position: number): number => Math.min(1, Math.max(0, position || 0));
  const frame: Frame = {
    x: (value) => MARGIN.left + inside(chart.x.position(value)) * (WIDTH - MARGIN.left - MARGIN.right),
    y: (value) => bottom - inside(chart.y.position(value)) * (bottom - MARGIN.top),
    bottom,
  };
  const drawing = drawAxes(chart, frame) + series.map((one) => drawSeries(one, frame)).join('');
  const svg = tag(
    'svg',
    { viewBox: `0 0 ${String(WIDTH)} ${String(height)}`, role: 'img', 'aria-label': title },
    drawing,
  );
  const legend = series.map(({ name, tone, shape }) => tag('li', { class: `${tone} ${shape}` }, escapeHtml(name)));
  return `<section><h2>${escapeHtml(title)}</h2><p>${escapeHtml(caption)}</p><ul class="legend">${legend.join('')}</ul><div class="scroll">${svg}</div></section>`;
}
