//! The forward pass of a BERT encoder, straight from the mapped file.
//!
//! Frameworks copy every tensor on loading. Four fifths of a multilingual model are its table of
//! tokens, of which a request needs a few rows, so not copying is what makes a hook possible.

use std::ops::Range;
use std::path::Path;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};
use savoir_system::{Error, Result, fs};
use serde_json::Value;

use crate::unusable;

/// Where a matrix is in the file. A vector is one row.
struct Tensor {
    bytes: Range<usize>,
    columns: usize,
}

/// A weight and a bias: of a linear layer, or of a normalisation.
struct Affine(Tensor, Tensor);

struct Layer {
    query_key_value: [Affine; 3],
    attended: Affine,
    attended_norm: Affine,
    up: Affine,
    down: Affine,
    down_norm: Affine,
}

pub(crate) struct Bert {
    file: fs::Mmap,
    tokens: Tensor,
    positions: Tensor,
    types: Tensor,
    norm: Affine,
    layers: Vec<Layer>,
    heads: usize,
    first_position: usize,
    epsilon: f32,
}

impl Bert {
    pub(crate) fn open(path: &Path, config: &Value) -> Result<Self> {
        let number = |key: &str| {
            config[key]
                .as_u64()
                .filter(|it| (1..1 << 16).contains(it))
                .map(|it| it as usize)
                .ok_or_else(|| unusable(path, format!("its configuration has no `{key}`")))
        };
        let first_position = match (config["model_type"].as_str(), config["hidden_act"].as_str()) {
            (Some("bert"), Some("gelu")) => 0,
            (Some("xlm-roberta" | "roberta" | "camembert"), Some("gelu")) => 2,
            _ => return Err(unusable(path, format!("it is of the type {}", config["model_type"]))),
        };
        let (width, inner, heads) =
            (number("hidden_size")?, number("intermediate_size")?, number("num_attention_heads")?);
        let file = fs::map_lazily(path).map_err(|error| Error::io("open", path, error))?;
        let (header, metadata) =
            SafeTensors::read_metadata(&file).map_err(|cause| unusable(path, cause))?;
        let tensor = |name: &str, rows: Option<usize>, columns: usize| {
            let info = ["", "bert.", "roberta."]
                .iter()
                .find_map(|prefix| metadata.info(&format!("{prefix}{name}")));
            let found =
                info.filter(|it| it.dtype == Dtype::F32 && it.shape.last() == Some(&columns));
            let bytes =
                found.map(|it| 8 + header + it.data_offsets.0..8 + header + it.data_offsets.1);
            let fits = |it: &Range<usize>| {
                it.start.is_multiple_of(4)
                    && !it.is_empty()
                    && rows.is_none_or(|rows| it.len() == 4 * rows * columns)
            };
            bytes.filter(fits).map(|bytes| Tensor { bytes, columns }).ok_or_else(|| {
                unusable(path, format!("`{name}` is missing, or has another shape or type"))
            })
        };
        let affine = |name: &str, rows, columns, outputs| -> Result<Affine> {
            Ok(Affine(
                tensor(&format!("{name}.weight"), Some(rows), columns)?,
                tensor(&format!("{name}.bias"), Some(1), outputs)?,
            ))
        };
        let layer = |number| {
            let linear = |name: &str, from, to| {
                affine(&format!("encoder.layer.{number}.{name}"), to, from, to)
            };
            let norm = |name: &str| {
                affine(&format!("encoder.layer.{number}.{name}.LayerNorm"), 1, width, width)
            };
            let [query, key, value] = ["query", "key", "value"]
                .map(|it| linear(&format!("attention.self.{it}"), width, width));
            Ok(Layer {
                query_key_value: [query?, key?, value?],
                attended: linear("attention.output.dense", width, width)?,
                attended_norm: norm("attention.output")?,
                up: linear("intermediate.dense", width, inner)?,
                down: linear("output.dense", inner, width)?,
                down_norm: norm("output")?,
            })
        };
        let table = |name| tensor(&format!("embeddings.{name}_embeddings.weight"), None, width);
        Ok(Self {
            tokens: table("word")?,
            positions: table("position")?,
            types: table("token_type")?,
            norm: affine("embeddings.LayerNorm", 1, width, width)?,
            layers: (0..number("num_hidden_layers")?).map(layer).collect::<Result<_>>()?,
            epsilon: config["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
            heads,
            first_position,
            file,
        })
    }

    pub(crate) fn width(&self) -> usize {
        self.tokens.columns
    }

    /// Some weights of each layer, which any training changes.
    pub(crate) fn samples(&self) -> impl Iterator<Item = &[u8]> {
        self.layers.iter().map(|it| &self.file[it.down.0.bytes.start..][..4 * it.down.0.columns])
    }

    fn matrix(&self, tensor: &Tensor) -> ArrayView2<'_, f32> {
        let values: &[f32] = bytemuck::cast_slice(&self.file[tensor.bytes.clone()]);
        ArrayView2::from_shape((values.len() / tensor.columns, tensor.columns), values)
            .expect("`open` checked the shape")
    }

    fn vector(&self, tensor: &Tensor) -> ArrayView1<'_, f32> {
        self.matrix(tensor).index_axis_move(Axis(0), 0)
    }

    /// One row a token, the sequences end to end. `None` for a token that the model lacks.
    pub(crate) fn forward(&self, sequences: &[Vec<u32>]) -> Option<Array2<f32>> {
        let (tokens, positions) = (self.matrix(&self.tokens), self.matrix(&self.positions));
        let mut states = Array2::zeros((sequences.iter().map(Vec::len).sum(), self.width()));
        let places = sequences.iter().flat_map(|it| it.iter().zip(self.first_position..));
        for (mut state, (&token, position)) in states.rows_mut().into_iter().zip(places) {
            if token as usize >= tokens.nrows() || position >= positions.nrows() {
                return None;
            }
            state.assign(
                &(&tokens.row(token as usize)
                    + &self.vector(&self.types)
                    + positions.row(position)),
            );
        }
        states = self.normalised(states, &self.norm);
        for layer in &self.layers {
            let projected =
                layer.query_key_value.each_ref().map(|it| self.linear(&states, it, |x| x));
            let attended = self.linear(&self.attend(&projected, sequences), &layer.attended, |x| x);
            states = self.normalised(states + attended, &layer.attended_norm);
            let change = self.linear(&self.linear(&states, &layer.up, gelu), &layer.down, |x| x);
            states = self.normalised(states + change, &layer.down_norm);
        }
        Some(states)
    }

    fn linear(
        &self,
        input: &Array2<f32>,
        Affine(weight, bias): &Affine,
        activation: impl Fn(f32) -> f32 + Sync,
    ) -> Array2<f32> {
        let weight = self.matrix(weight);
        let mut output = Array2::zeros((input.nrows(), weight.nrows()));
        output.assign(&self.vector(bias));
        let share = weight.nrows().div_ceil(rayon::current_num_threads().min(4));
        let parts: Vec<_> = output
            .axis_chunks_iter_mut(Axis(1), share)
            .zip(weight.axis_chunks_iter(Axis(0), share))
            .collect();
        parts.into_par_iter().for_each(|(mut output, weight)| {
            general_mat_mul(1.0, input, &weight.t(), 1.0, &mut output);
            output.mapv_inplace(&activation);
        });
        output
    }

    fn attend(
        &self,
        [query, key, value]: &[Array2<f32>; 3],
        sequences: &[Vec<u32>],
    ) -> Array2<f32> {
        let (mut output, size, mut start) =
            (Array2::zeros(query.raw_dim()), self.width() / self.heads, 0);
        for tokens in sequences {
            for head in 0..self.heads {
                let part = s![start..start + tokens.len(), head * size..(head + 1) * size];
                let mut weights =
                    query.slice(part).dot(&key.slice(part).t()) / (size as f32).sqrt();
                for mut row in weights.rows_mut() {
                    let greatest = row.fold(f32::MIN, |a, b| a.max(*b));
                    row.mapv_inplace(|x| (x - greatest).exp());
                    row /= row.sum();
                }
                general_mat_mul(
                    1.0,
                    &weights,
                    &value.slice(part),
                    0.0,
                    &mut output.slice_mut(part),
                );
            }
            start += tokens.len();
        }
        output
    }

    fn normalised(&self, mut states: Array2<f32>, Affine(weight, bias): &Affine) -> Array2<f32> {
        let width = self.width() as f32;
        for mut row in states.rows_mut() {
            row -= row.sum() / width;
            row /= (row.dot(&row) / width + self.epsilon).sqrt();
        }
        states * self.vector(weight) + self.vector(bias)
    }
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + libm::erff(x * std::f32::consts::FRAC_1_SQRT_2))
}
