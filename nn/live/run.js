// A run of training: its epochs, to go back through, and the curves of the runs before it.

import { digits, say } from "../../autograd/pages/text.js";
import { epoch, firstPoint, scoresOf, workOn } from "./training.js";

const MOST_KEPT = 4e6; // With more numbers recorded than this, every other epoch is dropped.
const [MOST_EARLIER, MOST_STAGES] = [5, 3];

/** A run records a "moment" for each epoch: its number, its scores, and two checkpoints.
 *
 * `start` is the checkpoint before the epoch, and `point` the one after it.
 */
export class Run {
  constructor(graph) {
    const point = firstPoint(graph);
    const scores = workOn(scoresOf(graph, point.weights)).value;
    this.graph = graph;
    this.settings = point.settings;
    this.isChanged = false; // Whether the settings are new since the last epoch was trained
    this.moments = [{ epoch: 0, point, scores }];
    this.earlier = [];
    this.goTo(0);
  }

  get now() {
    return this.moments[this.index];
  }

  /** The next recorded moment, or undefined if the settings have changed and it must be redone. */
  get next() {
    return this.isChanged ? undefined : this.moments[this.index + 1];
  }

  goTo(index) {
    this.index = index;
    this.underway = null;
    this.progress = 0;
    this.hasDiverged = false;
  }

  /** Change some settings. They apply from the next epoch that begins. */
  change(some) {
    this.settings = { ...this.settings, ...some };
    this.isChanged = true;
  }

  /** Work on the next epoch until it ends or the time is up. Says whether it ended. */
  advance(deadline = Infinity) {
    if (this.next && !this.underway) {
      this.index += 1;
      return true;
    }
    this.underway ??= this.trained(this.now, this.settings);
    const { done, value } = workOn(this.underway, deadline);
    this.progress = done ? 0 : value;
    if (!done) return false;
    this.underway = null;
    this.hasDiverged = value === null;
    if (value) this.record(value);
    return true;
  }

  *trained(before, settings) {
    const point = yield* epoch(this.graph, before.point, settings);
    const scores = point && (yield* scoresOf(this.graph, point.weights));
    if (!Number.isFinite(scores?.[0].loss)) return null;
    return { epoch: before.epoch + 1, point, scores, start: before.point };
  }

  record(moment) {
    this.endHere();
    const size = moment.point.weights.length + moment.point.state.length + data.X.length / 4 + 100;
    if (this.moments.length * size > MOST_KEPT) {
      this.moments = this.moments.filter((_, i) => i % 2 === 0 || i === 1 || i === this.index);
    }
    this.index = this.moments.push(moment) - 1;
    this.isChanged &&= moment.point.settings !== this.settings;
  }

  /** Drop the moments after the current one, and keep the loss curve as an earlier run. */
  endHere() {
    if (this.index === this.moments.length - 1) return;
    const label = labelOf(this.moments);
    const curve = this.moments.map(({ epoch, scores }) => ({
      epoch,
      scores: scores.map(({ loss }) => ({ loss })),
    }));
    const isRedone = (run) => run.label === label && run.curve.at(-1).epoch <= curve.at(-1).epoch;
    const color = (this.earlier.at(-1)?.color ?? -1) + 1;
    const others = this.earlier.filter((run) => !isRedone(run));
    this.earlier = [...others, { label, curve, color }].slice(-MOST_EARLIER);
    this.moments.length = this.index + 1;
  }
}

function describe({ optimizer, rate, batchSize, decay }) {
  const batch = say("batch_of", { count: Math.min(batchSize, data.trainingRows) });
  const decayed = say("decay_of", { decay: digits(decay) });
  return [data.optimizers[optimizer].name, `η\xa0${digits(rate)}`, batch, decayed];
}

/** A run's name in the legend: its first settings, and then each change to them. */
function labelOf(moments) {
  const all = [...new Set(moments.slice(1).map(({ point }) => point.settings))];
  const stages = all.map((settings, i) => {
    const before = i ? describe(all[i - 1]) : [say("decay_of", { decay: 0 })];
    return describe(settings)
      .filter((part) => !before.includes(part))
      .join(", ");
  });
  const named = stages.filter(Boolean);
  return (named.length > MOST_STAGES ? [named[0], "…", named.at(-1)] : named).join(" → ");
}
