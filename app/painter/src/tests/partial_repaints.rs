//! Repainting only what has changed must give what a whole repaint gives.

use fastrand::Rng;

use super::*;

/// A window system with one or more buffers. It shows only the rectangles that it is told of.
struct TestScreen {
    painter: CpuPainter,
    /// Each with its age. The first is painted next.
    buffers: Vec<(Vec<u32>, u8)>,
    shown: Vec<u32>,
}

impl TestScreen {
    fn new(buffer_count: usize) -> Self {
        Self { painter: CpuPainter::default(), buffers: vec![(Vec::new(), 0); buffer_count], shown: Vec::new() }
    }

    fn show(&mut self, frame: &TestFrame, textures: TexturesDelta) -> Vec<PixelRect> {
        let pixel_count = frame.size.element_product() as usize;
        if self.shown.len() != pixel_count {
            self.shown = vec![u32::MAX; pixel_count];
            self.buffers.fill((self.shown.clone(), 0));
        }
        let buffer_count = self.buffers.len();
        let (pixels, age) = &mut self.buffers[0];
        let damage = frame.paint_with(&mut self.painter, textures, pixels, *age);
        for (rect, row) in damage.iter().flat_map(|rect| rect.rows().map(move |row| (rect, row))) {
            let start = (row * frame.size.x as i32 + rect.min.x) as usize;
            let span = start..start + rect.columns().len();
            self.shown[span.clone()].copy_from_slice(&pixels[span]);
        }
        if !damage.is_empty() {
            assert!(*pixels == self.shown, "a system that shows the whole buffer must show the same");
            *age = buffer_count as u8;
            self.buffers.rotate_left(1);
        }
        damage
    }
}

fn random_color(random: &mut Rng) -> Color32 {
    let alpha = if random.bool() { 255 } else { random.u8(..) };
    Color32::from_rgba_premultiplied(random.u8(..), random.u8(..), random.u8(..), alpha)
}

fn random_edges(random: &mut Rng) -> [f32; 4] {
    let [left, top, width, height] = [200.0, 150.0, 90.0, 90.0].map(|limit| random.f32() * limit);
    [left - 20.0, top - 20.0, left - 20.0 + width, top - 20.0 + height]
}

fn random_primitive(random: &mut Rng) -> ClippedPrimitive {
    let edges @ [left, top, right, bottom] = random_edges(random);
    let primitive = match random.u8(..4) {
        0 => filled_rect(edges, random_color(random)),
        1 => textured_rect(edges, [0.0, 0.0, 1.0, 1.0], random_color(random)),
        2 => triangle(
            [pos2(left, top), pos2(right, top + 9.0), pos2(left + 5.0, bottom)].map(|pos| (pos, random_color(random))),
        ),
        _ => {
            let channels = if random.bool() { PictureChannels::All } else { PictureChannels::GreenAndBlue };
            picture(edges, (random.u8(..3), IVec2::new(left as i32 - 9, top as i32 + 3), channels))
        }
    };
    ClippedPrimitive { clip_rect: Rect::EVERYTHING, primitive }
}

/// Makes one change of any kind that a window can make, or none. Returns the change to the textures.
fn change(frame: &mut TestFrame, random: &mut Rng) -> TexturesDelta {
    let mut textures = TexturesDelta::default();
    let count = frame.primitives.len();
    let index = random.usize(..count);
    match random.u8(..24) {
        0..4 => frame.primitives.insert(index, random_primitive(random)),
        4..8 if count > 10 => drop(frame.primitives.remove(index)),
        8..11 => frame.primitives.swap(index, random.usize(..count)),
        11..14 => frame.primitives[index].clip_rect = rect(random_edges(random)),
        14..19 => match &mut frame.primitives[index].primitive {
            Primitive::Mesh(mesh) if random.bool() => mesh.vertices[0].color = random_color(random),
            Primitive::Mesh(mesh) => mesh.translate(epaint::vec2(0.25, 0.0)),
            Primitive::Callback(callback) => {
                let &(_, corner, channels) = callback.callback.downcast_ref::<TestPicture>().unwrap();
                callback.callback = Arc::new((random.u8(..3), corner + random.i32(0..2), channels));
            }
            Primitive::Clear(_) => {}
        },
        19 => {
            frame.image[(1, 0)] = random_color(random);
            let patch = ColorImage::new([1, 1], vec![frame.image[(1, 0)]]);
            textures.push(IMAGE, ImageDelta::partial([1, 0], patch, frame.image_options));
        }
        20 => frame.pixels_per_point = [1.0, 1.25, 2.0][random.usize(..3)],
        21 => frame.size.x = random.u32(150..200),
        _ => {}
    }
    textures
}

#[test]
fn any_sequence_of_changes_shows_the_same_as_a_whole_repaint() {
    for buffer_count in 1..=4 {
        let mut random = Rng::with_seed(buffer_count as u64);
        let mut frame = TestFrame::new(190, 130, []);
        frame.primitives.extend((0..15).map(|_| random_primitive(&mut random)));
        let mut screen = TestScreen::new(buffer_count);
        screen.show(&frame, frame.all_textures());
        for step in 0..400 {
            let textures = change(&mut frame, &mut random);
            screen.show(&frame, textures);
            assert!(screen.shown == frame.paint(), "step {step} with {buffer_count} buffers");
        }
    }
}

#[test]
fn only_the_cells_of_a_changed_picture_are_repainted_until_the_window_is_invalidated() {
    let frame = |revision| {
        let view = picture([70.0, 40.0, 150.0, 100.0], (revision, IVec2::new(70, 40), PictureChannels::All));
        TestFrame::new(200, 200, [filled_rect([0.0, 0.0, 70.0, 200.0], Color32::RED), view])
    };
    let mut screen = TestScreen::new(1);
    let whole = screen.show(&frame(0), frame(0).all_textures());
    assert_eq!(whole, [PixelRect { min: IVec2::ZERO, max: IVec2::splat(200) }]);
    assert_eq!(screen.show(&frame(0), TexturesDelta::default()), []);
    let view_cells = PixelRect { min: IVec2::new(64, 32), max: IVec2::new(160, 128) };
    assert_eq!(screen.show(&frame(1), TexturesDelta::default()), [view_cells]);
    screen.painter.invalidate();
    assert_eq!(screen.show(&frame(1), TexturesDelta::default()), whole);
}
