//go:build linux

package pose

import (
	"encoding/binary"
	"math"

	flatbuffers "github.com/google/flatbuffers/go"
)

// This file reads the network's layers from its TensorFlow Lite file. Only the one file with
// the right checksum gets here, so it checks nothing, and reads only what that file uses.

// The file's numbers for the tensors between which the network is run. Before the input it
// scales the pixels, as crop does, and after the heads it does what decode does.
const (
	inputTensor      = 178
	centreTensor     = 259
	heatTensor       = 276
	offsetTensor     = 282
	regressionTensor = 285
)

// kind is a BuiltinOperator of TensorFlow Lite's schema.
type kind int8

const (
	addition             kind = 0
	convolution          kind = 3
	depthwiseConvolution kind = 4
	bilinearResize       kind = 23
)

// graph is the part of the network that leads from the input to the heads.
type graph struct {
	tensors map[int]tensor
	layers  []layer
}

// tensor has its dimensions in the order batch, height, width, channel.
type tensor struct {
	shape []int
	// weights holds a filter's or a bias's bytes, which are nil for any other tensor.
	weights []byte
	// scales has a factor for each index of the dimension scaledAlong.
	scales      []float32
	scaledAlong int
}

// layer is an operator. A convolution's inputs are a map, a filter and a bias, and its output
// keeps the map's size apart from the stride.
type layer struct {
	kind   kind
	inputs []int
	output int
	stride int
	// The output is clamped between least and most.
	least, most float32
}

func (t tensor) size() int {
	size := 1
	for _, length := range t.shape {
		size *= length
	}
	return size
}

// dequantize converts a filter of 8-bit integers, or a bias of 32-bit ones. Their zero points are 0.
func (t tensor) dequantize(dst []float32) {
	run := tensor{shape: t.shape[t.scaledAlong+1:]}.size()
	for i := range dst {
		value := float32(int8(t.weights[i]))
		if len(t.weights) > len(dst) {
			value = float32(int32(binary.LittleEndian.Uint32(t.weights[4*i:])))
		}
		dst[i] = value * t.scales[i/run%len(t.scales)]
	}
}

// The schema's field numbers.
const (
	modelOperatorCodes, modelSubgraphs, modelBuffers = 1, 2, 4
	subgraphTensors, subgraphOperators               = 0, 3
	tensorShape, tensorBuffer, tensorQuantization    = 0, 2, 4
	quantizationScale, quantizationDimension         = 2, 6
	operatorCode, operatorInputs, operatorOutputs    = 0, 1, 2
	operatorOptions, optionsStride                   = 4, 1
	codeKind, bufferData                             = 0, 0
)

// activationField is the field of each kind's options that names its activation function.
var activationField = map[kind]int{addition: 0, convolution: 3, depthwiseConvolution: 4}

func readGraph(file []byte) graph {
	model := table{flatbuffers.Table{Bytes: file, Pos: flatbuffers.GetUOffsetT(file)}}
	codes, buffers, subgraph := model.tables(modelOperatorCodes), model.tables(modelBuffers), model.tables(modelSubgraphs)[0]
	tensors := subgraph.tables(subgraphTensors)
	g := graph{tensors: map[int]tensor{inputTensor: readTensor(tensors[inputTensor], buffers)}}
	for _, operator := range subgraph.tables(subgraphOperators) {
		l := layer{
			kind: kind(codes[operator.integer(operatorCode)].small(codeKind)), inputs: operator.integers(operatorInputs),
			output: operator.integers(operatorOutputs)[0], least: float32(math.Inf(-1)), most: float32(math.Inf(1)),
		}
		field, activated := activationField[l.kind]
		if _, reached := g.tensors[l.inputs[0]]; !reached || !activated && l.kind != bilinearResize {
			continue
		}
		options := operator.table(operatorOptions)
		switch l.kind {
		case bilinearResize:
			l.inputs = l.inputs[:1] // the second is the new size, which the output has too
		case convolution, depthwiseConvolution:
			l.stride = options.integer(optionsStride)
		}
		if activated {
			const relu, relu6 = 1, 3
			switch options.small(field) {
			case relu:
				l.least = 0
			case relu6:
				l.least, l.most = 0, 6
			}
		}
		for _, id := range append(l.inputs, l.output) {
			g.tensors[id] = readTensor(tensors[id], buffers)
		}
		g.layers = append(g.layers, l)
	}
	return g
}

func readTensor(t table, buffers []table) tensor {
	quantization := t.table(tensorQuantization)
	read := tensor{
		shape: t.integers(tensorShape), weights: buffers[t.integer(tensorBuffer)].bytes(bufferData),
		scaledAlong: quantization.integer(quantizationDimension),
	}
	read.scales = vector(quantization, quantizationScale, quantization.GetFloat32)
	return read
}

// table reads a FlatBuffers table's fields by their numbers.
type table struct{ flatbuffers.Table }

func slot(field int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + field) * flatbuffers.SizeVOffsetT)
}

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) small(field int) int8  { return t.GetInt8Slot(slot(field), 0) }
func (t table) integer(field int) int { return int(t.GetInt32Slot(slot(field), 0)) }
func (t table) table(field int) table { return t.tableAt(t.Pos + t.offset(field)) }

func (t table) tableAt(at flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

func (t table) tables(field int) []table { return vector(t, field, t.tableAt) }

func (t table) integers(field int) []int {
	return vector(t, field, func(at flatbuffers.UOffsetT) int { return int(t.GetInt32(at)) })
}

func (t table) bytes(field int) []byte {
	if t.offset(field) == 0 {
		return nil
	}
	return t.ByteVector(t.Pos + t.offset(field))
}

// vector reads a field whose elements have four bytes each.
func vector[T any](t table, field int, read func(flatbuffers.UOffsetT) T) []T {
	offset := t.offset(field)
	elements := make([]T, t.VectorLen(offset))
	for i := range elements {
		elements[i] = read(t.Vector(offset) + flatbuffers.UOffsetT(4*i))
	}
	return elements
}
