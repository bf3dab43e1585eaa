//! The affine map between the ideal lattice and the user's coordinates.

/// Takes a point of the ideal plane, where the spacing is 1, to `origin + x * axes[0] + y * axes[1]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Frame {
    pub(crate) origin: [f64; 2],
    pub(crate) axes: [[f64; 2]; 2],
}

impl Frame {
    pub(crate) fn rotated(spacing: f64, angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        let axes = [[spacing * cos, spacing * sin], [-spacing * sin, spacing * cos]];
        Self { origin: [0.0; 2], axes }
    }

    pub(crate) fn stretch(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|i| x * self.axes[0][i] + y * self.axes[1][i])
    }

    pub(crate) fn place(&self, ideal: [f64; 2]) -> [f64; 2] {
        let offset = self.stretch(ideal);
        [0, 1].map(|i| self.origin[i] + offset[i])
    }

    pub(crate) fn inverse(&self) -> Self {
        let [[a, b], [c, d]] = self.axes;
        let det = a * d - b * c;
        let linear = Self { origin: [0.0; 2], axes: [[d / det, -b / det], [-c / det, a / det]] };
        Self { origin: linear.stretch(self.origin).map(|v| -v), ..linear }
    }

    /// This frame followed by a scaling and a shift.
    pub(crate) fn then(&self, scale: f64, shift: [f64; 2]) -> Self {
        Self {
            origin: [0, 1].map(|i| shift[i] + scale * self.origin[i]),
            axes: self.axes.map(|axis| axis.map(|v| scale * v)),
        }
    }

    /// The largest and the smallest factor by which a length is stretched.
    pub(crate) fn stretches(&self) -> (f64, f64) {
        let [[a, b], [c, d]] = self.axes.map(|axis| axis.map(|v| v / 2.0));
        let (turning, mirroring) = ((a + d).hypot(b - c), (a - d).hypot(b + c));
        (turning + mirroring, (turning - mirroring).abs())
    }

    pub(crate) fn spacing(&self) -> f64 {
        let (max, min) = self.stretches();
        max / 2.0 + min / 2.0
    }

    /// The min-squares frame through `(ideal, measured)` pairs. `inertia` pulls the axes towards
    /// this frame's, which decides them when the wells are few or in one row.
    pub(crate) fn refit(
        &self,
        pairs: impl Iterator<Item = ([f64; 2], [f64; 2])> + Clone,
        inertia: f64,
    ) -> Self {
        let (mut count, mut ideal_mean, mut mean) = (0.0, [0.0; 2], [0.0; 2]);
        for (ideal, point) in pairs.clone() {
            count += 1.0;
            ideal_mean = [0, 1].map(|i| ideal_mean[i] + ideal[i]);
            mean = [0, 1].map(|i| mean[i] + point[i]);
        }
        let (ideal_mean, mean) = (ideal_mean.map(|v| v / count), mean.map(|v| v / count));
        let mut moments = Self::rotated(inertia, 0.0);
        let mut products = self.then(inertia, [0.0; 2]);
        for (ideal, point) in pairs {
            let centred = [0, 1].map(|i| ideal[i] - ideal_mean[i]);
            for (axis, along) in centred.into_iter().enumerate() {
                for i in 0..2 {
                    moments.axes[axis][i] += along * centred[i];
                    products.axes[axis][i] += along * (point[i] - mean[i]);
                }
            }
        }
        let axes = moments.inverse().axes.map(|row| products.stretch(row));
        let offset = Self { origin: [0.0; 2], axes }.stretch(ideal_mean);
        Self { origin: [0, 1].map(|i| mean[i] - offset[i]), axes }
    }
}
