// The pictures that the page holds, and the order in which they cover each other: the patches of the last still,
// the last moving picture, and a wide picture of the surroundings.

/** @import { Picture } from "./picture.js" */
/** @import { Vec2, Vec3 } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

/** A still is sharper than a moving picture, so it stays in front until the camera's parallax passes this. */
const MAX_STILL_PARALLAX = 0.06;

export class PictureStack {
  /** @type {Picture[]} */
  #still = [];
  /** Whether the still is newer than the moving picture. */
  #isStillCurrent = false;
  /** @type {Picture[]} The final patches so far. Their light differs, so they are shown together once all are here. */
  #incomplete = [];
  /** @type {Picture | null} */
  #moving = null;
  /** @type {Picture | null} */
  #surroundings = null;
  /** @type {number | null} What the pictures show. */
  #content = null;

  /** Makes the next picture replace all the others, because a new connection numbers its content anew. */
  expire() {
    this.#content = null;
  }

  /** @param {Picture} picture */
  add(picture) {
    const before = this.#all();
    this.#insert(picture);
    const kept = new Set(this.#all());
    for (const old of before) if (!kept.has(old)) old?.image.close();
  }

  #all() {
    return [...this.#still, ...this.#incomplete, this.#moving, this.#surroundings];
  }

  /** @param {Picture} picture */
  #insert(picture) {
    const { kind, content, remaining } = picture.header;
    if (content !== this.#content) {
      this.#content = content;
      this.#still = [];
      this.#surroundings = null;
    }
    if (kind === "moving") {
      this.#moving = picture;
      this.#incomplete = [];
      this.#isStillCurrent = false;
    } else if (kind === "surroundings") {
      this.#surroundings = picture;
    } else if (kind === "sharp") {
      this.#still = this.#isStillCurrent ? [...this.#still, picture] : [picture];
      this.#isStillCurrent = true;
    } else {
      // The server starts the final patches again if it is interrupted.
      this.#incomplete = this.#incomplete.filter((patch) => patch.header.remaining > remaining);
      this.#incomplete.push(picture);
      if (remaining === 0) this.#still = this.#incomplete.splice(0);
    }
  }

  /**
   * The groups of pictures to draw, front first.
   * @param {Viewpoint} live
   */
  layers(live) {
    const isClose = this.#still.every((patch) => patch.parallaxFrom(live) < MAX_STILL_PARALLAX);
    const layers = [this.#isStillCurrent || isClose ? this.#still : [], [this.#moving], [this.#surroundings]];
    return layers
      .map((layer) => layer.filter((picture) => picture !== null))
      .filter((layer) => layer[0]?.viewpoint.isOrthographic === live.isOrthographic);
  }

  /**
   * The scene point at a pixel. Null in the sky.
   * @param {Viewpoint} live
   * @param {Vec2} pixel
   */
  pick(live, pixel) {
    for (const picture of this.layers(live).flat()) {
      const point = picture.pick(live, pixel);
      if (point) return point;
    }
    return null;
  }

  /**
   * Whether the last moving picture shows a surface in front of a point.
   * @param {Vec3} point
   */
  hides(point) {
    const hit = this.#moving?.compare(point);
    return Boolean(hit && hit.surfaceM < hit.pointM);
  }
}
