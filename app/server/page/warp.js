// Draws pictures as the live camera would see them, with WebGL.
//
// A picture is a mesh with a vertex at each of its depths. In homogeneous coordinates, one matrix takes it to the
// live camera, with the sky at infinity. The server widens near surfaces by one cell, so the triangles that stretch
// across a ridge hold only the colours behind it. A ring of triangles repeats the edge of the rearmost picture.

import { add, scaled, subtract } from "./vectors.js";
/** @import { Picture } from "./picture.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

const VERTEX_SHADER = `#version 300 es
uniform mat4 clipFromPicture;
layout(location = 0) in vec3 vertex;
out vec2 uv;
void main() {
  uv = vertex.xy;
  gl_Position = clipFromPicture * vec4(vertex, 1.0);
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform sampler2D image;
in vec2 uv;
out vec4 color;
void main() {
  color = texture(image, uv);
}`;

/** The width of the ring, in widths of its picture. */
const RING_WIDTH = 4;

/**
 * The triangles of the ring come after the `innerCount` indices of the picture itself.
 * @typedef {object} Mesh
 * @property {WebGLTexture} texture
 * @property {WebGLBuffer} vertices
 * @property {WebGLBuffer} indices
 * @property {number} innerCount
 * @property {number} count
 */

export class Warp {
  #gl;
  #matrixLocation;
  /** @type {Map<Picture, Mesh>} */
  #meshes = new Map();

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    const program = gl.createProgram();
    /** @type {[number, string][]} */
    const stages = [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]];
    for (const [stage, source] of stages) {
      const shader = gl.createShader(stage);
      if (!shader) continue;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    gl.enableVertexAttribArray(0);
    this.#matrixLocation = gl.getUniformLocation(program, "clipFromPicture");
  }

  /**
   * @param {Picture[][]} layers Front first. Each gets its own part of the depth range.
   * @param {Viewpoint} live
   * @param {number} siteM A length that is greater than the site in any direction.
   */
  draw(layers, live, siteM) {
    const gl = this.#gl;
    const rearmost = layers.at(-1)?.[0];
    if (!rearmost) return;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(...scaled(rearmost.header.background, 1 / 255), 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    layers.forEach((layer, index) => {
      gl.depthRange(index / layers.length, (index + 1) / layers.length);
      for (const picture of layer) {
        const mesh = this.#meshes.get(picture) ?? this.#upload(picture);
        gl.bindTexture(gl.TEXTURE_2D, mesh.texture);
        gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.indices);
        gl.bindBuffer(gl.ARRAY_BUFFER, mesh.vertices);
        gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
        gl.uniformMatrix4fv(this.#matrixLocation, false, clipFromPicture(picture, live, siteM));
        gl.drawElements(gl.TRIANGLES, picture === rearmost ? mesh.count : mesh.innerCount, gl.UNSIGNED_INT, 0);
      }
    });
    const drawn = new Set(layers.flat());
    for (const [picture, mesh] of this.#meshes) {
      if (drawn.has(picture)) continue;
      gl.deleteTexture(mesh.texture);
      gl.deleteBuffer(mesh.vertices);
      gl.deleteBuffer(mesh.indices);
      this.#meshes.delete(picture);
    }
  }

  /** @param {Picture} picture */
  #upload(picture) {
    const gl = this.#gl;
    const { indices, innerCount } = gridIndices(picture.header.depth);
    const buffers = { texture: gl.createTexture(), vertices: gl.createBuffer(), indices: gl.createBuffer() };
    const mesh = { ...buffers, innerCount, count: indices.length };
    gl.bindTexture(gl.TEXTURE_2D, mesh.texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture.image);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.bindBuffer(gl.ARRAY_BUFFER, mesh.vertices);
    gl.bufferData(gl.ARRAY_BUFFER, gridVertices(picture), gl.STATIC_DRAW);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.indices);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    this.#meshes.set(picture, mesh);
    return mesh;
  }
}

/**
 * The texture coordinates and the depth of each vertex, with one more row or column on each side for the ring.
 * @param {Picture} picture
 */
function gridVertices({ header: { depth: { columns, rows } }, depths, skyDepth }) {
  const vertices = new Float32Array(3 * (columns + 2) * (rows + 2));
  let offset = 0;
  for (let row = -1; row <= rows; row++) {
    const innerRow = Math.min(Math.max(row, 0), rows - 1);
    for (let column = -1; column <= columns; column++) {
      const innerColumn = Math.min(Math.max(column, 0), columns - 1);
      const depth = depths[innerRow * columns + innerColumn];
      vertices[offset++] = innerColumn / (columns - 1) + (column - innerColumn) * RING_WIDTH;
      vertices[offset++] = innerRow / (rows - 1) + (row - innerRow) * RING_WIDTH;
      vertices[offset++] = Number.isNaN(depth) ? skyDepth : depth;
    }
  }
  return vertices;
}

/** @param {{ columns: number, rows: number }} grid */
function gridIndices({ columns, rows }) {
  const indices = new Uint32Array(6 * (columns + 1) * (rows + 1));
  const innerCount = 6 * (columns - 1) * (rows - 1);
  let inner = 0;
  let ring = innerCount;
  for (let row = 0; row <= rows; row++) {
    for (let column = 0; column <= columns; column++) {
      const top = row * (columns + 2) + column;
      const bottom = top + columns + 2;
      const isRing = row === 0 || row === rows || column === 0 || column === columns;
      const offset = (isRing ? (ring += 6) : (inner += 6)) - 6;
      indices[offset] = top;
      indices[offset + 1] = indices[offset + 4] = bottom;
      indices[offset + 2] = indices[offset + 3] = top + 1;
      indices[offset + 5] = bottom + 1;
    }
  }
  return { indices, innerCount };
}

/**
 * The matrix from a vertex (u, v, depth, 1) to the live camera's clip coordinates, by columns.
 * @param {Picture} picture
 * @param {Viewpoint} live
 * @param {number} siteM
 */
function clipFromPicture({ header: { window: [left, top, right, bottom] }, viewpoint: own, nearM }, live, siteM) {
  const [dx, dy] = subtract(own.camera.eye, live.camera.eye);
  const ownEye = live.toRelative(own.camera.eye);
  const clipNearM = (nearM ?? 1) / 200;
  /** @type {(u: number, v: number, depth: number, one: number) => number[]} */
  const toClip = (u, v, depth, one) => {
    const [z, w] = own.isOrthographic ? [depth, one] : [one, depth];
    const [east, north, up] = own.fromView([left * one + (right - left) * u, top * one + (bottom - top) * v, z]);
    // Curvature is centred on the eye, so moving the eye tilts the terrain.
    const liveUp = (up * live.camera.exaggeration) / own.camera.exaggeration - 2 * live.bend * (east * dx + north * dy);
    const inView = live.toView(add([east, north, liveUp], scaled(ownEye, w)));
    const clipW = live.isOrthographic ? w : inView[2];
    /** @param {0 | 1} axis */
    const across = (axis) => (2 * (inView[axis] * live.focalPx + live.principalPoint[axis] * clipW)) / live.size[axis];
    // The factor keeps the sky just in front of the far plane.
    const clipZ = live.isOrthographic ? inView[2] / siteM : 0.9999 * inView[2] - 2 * clipNearM * w;
    return [across(0) - clipW, clipW - across(1), clipZ, clipW];
  };
  return [...toClip(1, 0, 0, 0), ...toClip(0, 1, 0, 0), ...toClip(0, 0, 1, 0), ...toClip(0, 0, 0, 1)];
}
