//! The forward pass of a BERT encoder, straight from the mapped file.
//!
//! Frameworks copy every tensor on loading. Four fifths of a multilingual model are its table of
//! tokens, of which a request needs a few rows, so not copying is what makes a hook possible.

use std::ops::Range;
use std::path::Path;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;
use safetensors::tensor::Metadata;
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

/// Finds tensors in the file, and checks each shape, so that the forward pass cannot panic.
struct Header<'a> {
    path: &'a Path,
    metadata: Metadata,
    data_start: usize,
    width: usize,
    inner_width: usize,
}

impl Header<'_> {
    fn layer(&self, number: usize) -> Result<Layer> {
        let Self { width, inner_width, .. } = *self;
        let layer = format!("encoder.layer.{number}");
        let [query, key, value] = ["query", "key", "value"]
            .map(|name| self.linear(&format!("{layer}.attention.self.{name}"), width, width));
        Ok(Layer {
            query_key_value: [query?, key?, value?],
            attended: self.linear(&format!("{layer}.attention.output.dense"), width, width)?,
            attended_norm: self.norm(&format!("{layer}.attention.output"))?,
            up: self.linear(&format!("{layer}.intermediate.dense"), width, inner_width)?,
            down: self.linear(&format!("{layer}.output.dense"), inner_width, width)?,
            down_norm: self.norm(&format!("{layer}.output"))?,
        })
    }

    fn table(&self, name: &str) -> Result<Tensor> {
        self.tensor(&format!("embeddings.{name}_embeddings.weight"), None, self.width)
    }

    fn linear(&self, name: &str, inputs: usize, outputs: usize) -> Result<Affine> {
        Ok(Affine(
            self.tensor(&format!("{name}.weight"), Some(outputs), inputs)?,
            self.tensor(&format!("{name}.bias"), Some(1), outputs)?,
        ))
    }

    fn norm(&self, name: &str) -> Result<Affine> {
        Ok(Affine(
            self.tensor(&format!("{name}.LayerNorm.weight"), Some(1), self.width)?,
            self.tensor(&format!("{name}.LayerNorm.bias"), Some(1), self.width)?,
        ))
    }

    /// With no `rows`, it may have any number of them.
    fn tensor(&self, name: &str, rows: Option<usize>, columns: usize) -> Result<Tensor> {
        let mut names = ["", "bert.", "roberta."].iter().map(|prefix| format!("{prefix}{name}"));
        if let Some(info) = names.find_map(|name| self.metadata.info(&name)) {
            let (start, end) = info.data_offsets;
            let bytes = self.data_start + start..self.data_start + end;
            let has_shape = info.shape.last() == Some(&columns)
                && !bytes.is_empty()
                && rows.is_none_or(|rows| bytes.len() == size_of::<f32>() * rows * columns);
            // The bytes are used as floats where they are, so they must be aligned.
            if has_shape && info.dtype == Dtype::F32 && bytes.start.is_multiple_of(4) {
                return Ok(Tensor { bytes, columns });
            }
        }
        Err(unusable(self.path, format!("`{name}` is missing, or has another shape or type")))
    }
}

/// A size from the configuration, small enough that no product of sizes overflows.
fn size(path: &Path, config: &Value, key: &str) -> Result<usize> {
    match config[key].as_u64() {
        Some(size @ 1..65_536) => Ok(size as usize),
        _ => Err(unusable(path, format!("its configuration has no `{key}`"))),
    }
}

impl Bert {
    pub(crate) fn open(path: &Path, config: &Value) -> Result<Self> {
        let first_position = match (config["model_type"].as_str(), config["hidden_act"].as_str()) {
            (Some("bert"), Some("gelu")) => 0,
            // RoBERTa counts positions from after its padding token's id.
            (Some("xlm-roberta" | "roberta" | "camembert"), Some("gelu")) => 2,
            _ => return Err(unusable(path, format!("it is of the type {}", config["model_type"]))),
        };
        let width = size(path, config, "hidden_size")?;
        let inner_width = size(path, config, "intermediate_size")?;
        let heads = size(path, config, "num_attention_heads")?;
        let file = fs::map_lazily(path).map_err(|error| Error::io("open", path, error))?;
        let (header_length, metadata) =
            SafeTensors::read_metadata(&file).map_err(|cause| unusable(path, cause))?;
        // The header comes after its own length, in 8 bytes.
        let header = Header { path, metadata, data_start: 8 + header_length, width, inner_width };
        Ok(Self {
            tokens: header.table("word")?,
            positions: header.table("position")?,
            types: header.table("token_type")?,
            norm: header.norm("embeddings")?,
            layers: (0..size(path, config, "num_hidden_layers")?)
                .map(|number| header.layer(number))
                .collect::<Result<_>>()?,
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
        let mut output = Array2::zeros(query.raw_dim());
        let size = self.width() / self.heads;
        let mut start = 0;
        for tokens in sequences {
            for head in 0..self.heads {
                let part = s![start..start + tokens.len(), head * size..(head + 1) * size];
                let mut weights =
                    query.slice(part).dot(&key.slice(part).t()) / (size as f32).sqrt();
                // Softmax, shifted so that no exponential overflows.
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
