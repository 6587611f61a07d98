//! Undo and redo. A scene is small, so each step keeps all of it. Moving the camera is no step.

use super::Scene;

const MOST_STEPS: usize = 1000;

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
        self.past.drain(..self.past.len().saturating_sub(MOST_STEPS));
        self.future.clear();
    }

    /// Makes them part of the last step, which ceases to be one if they take it back.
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
            let left = self.go_to(earlier, scene);
            self.future.push(left);
        }
    }

    pub fn redo(&mut self, scene: &mut Scene) {
        self.record(scene);
        if let Some(later) = self.future.pop() {
            let left = self.go_to(later, scene);
            self.past.push(left);
        }
    }

    /// The camera stays, unless it would mean something else there.
    fn go_to(&mut self, mut other: Scene, scene: &mut Scene) -> Scene {
        let space = |it: &Scene| (it.frame.clone(), it.view.orthographic, it.view.exaggeration);
        if space(&other) == space(scene) {
            other.camera = scene.camera;
        }
        *scene = other.clone();
        std::mem::replace(&mut self.present, other)
    }
}
