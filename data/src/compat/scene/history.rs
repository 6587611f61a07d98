//! Undo and redo. Each step is a copy of the whole scene. Moving the camera is not a step.

use super::Scene;

const MAX_STEPS: usize = 1000;

#[doc(hidden)]
#[deprecated(note = "use `escarp_scene::Editor`")]
#[derive(Clone, Default)]
pub struct History {
    past: Vec<Scene>,
    /// The scene as it was when the last step ended.
    present: Scene,
    future: Vec<Scene>,
}

impl History {
    pub fn new(scene: &Scene) -> Self {
        Self { present: scene.clone(), ..Self::default() }
    }

    /// Whether nothing has changed since the last step ended.
    pub fn holds(&self, scene: &Scene) -> bool {
        self.present.is_same_work(scene)
    }

    /// Makes one step of all edits since the last.
    pub fn record(&mut self, scene: &Scene) {
        if self.holds(scene) {
            self.present.camera = scene.camera;
            return;
        }
        self.past.push(std::mem::replace(&mut self.present, scene.clone()));
        self.past.drain(..self.past.len().saturating_sub(MAX_STEPS));
        self.future.clear();
    }

    /// Makes the latest edits part of the last step. If they cancel that step, it is dropped.
    pub fn amend(&mut self, scene: &Scene) {
        self.present = scene.clone();
        self.past.pop_if(|before| before.is_same_work(scene));
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, scene: &mut Scene) {
        self.record(scene);
        if let Some(earlier) = self.past.pop() {
            let replaced = self.go_to(earlier, scene);
            self.future.push(replaced);
        }
    }

    pub fn redo(&mut self, scene: &mut Scene) {
        self.record(scene);
        if let Some(later) = self.future.pop() {
            let replaced = self.go_to(later, scene);
            self.past.push(replaced);
        }
    }

    /// Replaces the scene with `other`. The camera stays where it is, unless the frame, the projection or the
    /// exaggeration changes.
    fn go_to(&mut self, mut other: Scene, scene: &mut Scene) -> Scene {
        let space = |scene: &Scene| (scene.frame.clone(), scene.view.orthographic, scene.view.exaggeration);
        if space(&other) == space(scene) {
            other.camera = scene.camera;
        }
        *scene = other.clone();
        std::mem::replace(&mut self.present, other)
    }
}
