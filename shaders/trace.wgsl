// Rays against objects: through a hierarchy of groups, each group's of instances, and each mesh's of triangles.
//
// All three have the same header: where the nodes are, where the items are, and for a mesh where its
// vertices are and its species of tree, if it is one. A node is two entries: its least corner with
// how many nodes on its successor is, and its greatest with its items. A group or an instance is
// the three rows of the transform into it, and then its header's address and its tint. A triangle
// is its three vertices and its colour.

@group(0) @binding(60) var<storage> arena: array<vec4<u32>>;

// A ray leaves a surface this many pixels off it, which clears the error of a simplified mesh.
const CLEARANCE_PX = 1.2;
const ENDLESS = 1e9;

struct Ray {
    origin: vec3<f32>,
    direction: vec3<f32>,
}

struct Hit {
    // In lengths of the ray's direction; its limit, if nothing was met.
    distance: f32,
    // Toward the ray's origin; zero for foliage.
    normal: vec3<f32>,
    // sRGB.
    color: vec3<f32>,
}

// A walk through one hierarchy.
struct Walk {
    at: u32,
    end: u32,
    ray: Ray,
    per_unit: vec3<f32>,
}

fn walk(header: vec4<u32>, ray: Ray) -> Walk {
    return Walk(header.x, header.y, ray, 1.0 / select(ray.direction, vec3(1e-20), ray.direction == vec3(0.0)));
}

// The items of the next leaf that the ray enters before `limit`; zero if there is none.
fn next_leaf(walk: ptr<function, Walk>, limit: f32) -> u32 {
    var items = 0u;
    while walk.at < walk.end && items == 0u {
        let low = arena[walk.at];
        let high = arena[walk.at + 1u];
        let a = (bitcast<vec3<f32>>(low.xyz) - walk.ray.origin) * walk.per_unit;
        let b = (bitcast<vec3<f32>>(high.xyz) - walk.ray.origin) * walk.per_unit;
        let enter = min(a, b);
        let leave = max(a, b);
        let is_entered = max(max(enter.x, enter.y), max(enter.z, 0.0)) <= min(min(leave.x, leave.y), min(leave.z, limit)) * 1.000001;
        items = select(0u, high.w, is_entered);
        walk.at += 2u * select(low.w, 1u, is_entered);
    }
    return items;
}

fn rows_at(address: u32) -> mat3x4<f32> {
    return mat3x4(bitcast<vec4<f32>>(arena[address]), bitcast<vec4<f32>>(arena[address + 1u]), bitcast<vec4<f32>>(arena[address + 2u]));
}

fn ray_into(rows: mat3x4<f32>, ray: Ray) -> Ray {
    return Ray(vec4(ray.origin, 1.0) * rows, vec4(ray.direction, 0.0) * rows);
}

// A tree is its picture from the ray's own direction, standing through its middle.
fn hit_tree(species: u32, ray: Ray, limit: f32) -> Hit {
    let from_middle = ray.origin - vec3(0.0, 0.0, 0.5);
    let distance = -dot(from_middle, ray.direction) / dot(ray.direction, ray.direction);
    let axes = tree_axes(ray.direction * select(1.0, -1.0, ray.direction.z < 0.0));
    let texel = tree_texel(((from_middle + distance * ray.direction) * axes).xy, tree_view(f32(species - 1u), axes) + 0.5, 2.0);
    return Hit(select(limit, distance, distance > 0.0 && texel.a > 0.55), vec3(0.0), vec3(0.75));
}

// Möller and Trumbore's test.
fn hit_mesh(header: vec4<u32>, ray: Ray, limit: f32) -> Hit {
    var hit = Hit(limit, vec3(0.0), vec3(0.0));
    var nodes = walk(header, ray);
    for (var items = next_leaf(&nodes, limit); items != 0u; items = next_leaf(&nodes, hit.distance)) {
        for (var index = 0u; index < items % 8u; index++) {
            let triangle = arena[header.y + items / 8u + index];
            let a = bitcast<vec3<f32>>(arena[header.z + 2u * triangle.x].xyz);
            let ab = bitcast<vec3<f32>>(arena[header.z + 2u * triangle.y].xyz) - a;
            let ac = bitcast<vec3<f32>>(arena[header.z + 2u * triangle.z].xyz) - a;
            let p = cross(ray.direction, ac);
            let q = cross(ray.origin - a, ab);
            let found = vec3(dot(ray.origin - a, p), dot(ray.direction, q), dot(ac, q)) / dot(ab, p);
            if all(found > vec3(-1e-5, -1e-5, 0.0)) && found.x + found.y < 1.00001 && found.z < hit.distance {
                hit = Hit(found.z, cross(ab, ac) * sign(dot(ab, p)), unpack4x8unorm(triangle.w).rgb);
            }
        }
    }
    return hit;
}

// From a relative point, in a direction as it is drawn. With `takes_any`, it ends at the first thing that it finds.
fn trace_objects(start: vec3<f32>, direction: vec3<f32>, limit: f32, takes_any: bool) -> Hit {
    var hit = Hit(limit, vec3(0.0), vec3(0.0));
    var nearest = select(-1.0, limit, globals.objects != 0u && limit > 0.0);
    let ray = Ray(offset_of(start), vec3(direction.xy, direction.z / globals.exaggeration));
    let top = select(vec4(0u), arena[globals.objects], nearest > 0.0);
    var groups = walk(top, ray);
    for (var one = next_leaf(&groups, nearest); one != 0u; one = next_leaf(&groups, nearest)) {
        let group = top.y + one / 8u * 4u;
        let into_group = rows_at(group);
        let members = arena[arena[group + 3u].x];
        var instances = walk(members, ray_into(into_group, ray));
        for (var other = next_leaf(&instances, nearest); other != 0u; other = next_leaf(&instances, nearest)) {
            let instance = members.y + other / 8u * 4u;
            let into_mesh = rows_at(instance);
            let names = arena[instance + 3u];
            let mesh = arena[names.x];
            let inner = ray_into(into_mesh, instances.ray);
            var found = hit_mesh(select(mesh, vec4(0u), mesh.w != 0u), inner, nearest);
            if mesh.w != 0u {
                found = hit_tree(mesh.w, inner, nearest);
            }
            if found.distance < nearest {
                hit = Hit(found.distance, (into_group * (into_mesh * found.normal).xyz).xyz, found.color * unpack4x8unorm(names.y).rgb);
                nearest = select(found.distance, -1.0, takes_any);
            }
        }
    }
    hit.normal = select(drawn_normal(hit.normal), vec3(0.0), all(hit.normal == vec3(0.0)));
    return hit;
}

fn off_surface(relative: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    return relative + normal * CLEARANCE_PX * length(relative) / globals.focal_px;
}

// What objects leave of the share of the sun that the ground lets through.
fn past_objects(sun_share: f32, relative: vec3<f32>, normal: vec3<f32>) -> f32 {
    if !HAS_OBJECTS {
        return sun_share;
    }
    let limit = select(0.0, ENDLESS, sun_share > 0.0 && dot(normal, globals.toward_sun) > -0.06);
    return sun_share * f32(trace_objects(off_surface(relative, normal), globals.toward_sun, limit, true).distance == limit);
}
