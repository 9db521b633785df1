//go:build linux

package pose

/*
// xnn_define_add2 is deprecated since 2024, but its successor is not in Debian 12.
#cgo CFLAGS: -Wno-deprecated-declarations
#cgo LDFLAGS: -lXNNPACK
#include <stdlib.h>
#include <xnnpack.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"
)

// runtime is a graph that XNNPACK has prepared.
type runtime struct {
	handle C.xnn_runtime_t
	input  []float32
	heads  heads
	// memory is the input, the heads and the weights. XNNPACK keeps their addresses, so they are not Go's.
	memory []unsafe.Pointer
}

func check(status C.enum_xnn_status) error {
	switch status {
	case C.xnn_status_success:
		return nil
	case C.xnn_status_unsupported_hardware:
		return errors.New("XNNPACK does not support this processor")
	case C.xnn_status_out_of_memory:
		return errors.New("XNNPACK is out of memory")
	}
	return fmt.Errorf("XNNPACK failed with status %d", status)
}

func newRuntime(g graph) (*runtime, error) {
	r := &runtime{}
	if err := r.prepare(g); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *runtime) prepare(g graph) error {
	if err := check(C.xnn_initialize(nil)); err != nil {
		return err
	}
	// XNNPACK gets the file's own numbers for the tensors, as what it calls external ids.
	ids := slices.Sorted(maps.Keys(g.tensors))
	var subgraph C.xnn_subgraph_t
	if err := check(C.xnn_create_subgraph(C.uint32_t(slices.Max(ids)+1), 0, &subgraph)); err != nil {
		return err
	}
	defer C.xnn_delete_subgraph(subgraph)

	ends := map[int]*[]float32{
		inputTensor: &r.input, centreTensor: &r.heads.centre, heatTensor: &r.heads.heat,
		offsetTensor: &r.heads.offset, regressionTensor: &r.heads.regression,
	}
	var externals []C.struct_xnn_external_value
	for _, id := range ids {
		t := g.tensors[id]
		var weights unsafe.Pointer
		var flags, defined C.uint32_t
		if end := ends[id]; end != nil {
			if *end, flags = r.allocate(t.size()), C.XNN_VALUE_FLAG_EXTERNAL_OUTPUT; id == inputTensor {
				flags = C.XNN_VALUE_FLAG_EXTERNAL_INPUT
			}
			externals = append(externals, C.struct_xnn_external_value{id: C.uint32_t(id), data: unsafe.Pointer(&(*end)[0])})
		} else if t.weights != nil {
			values := r.allocate(t.size())
			t.dequantize(values)
			weights = unsafe.Pointer(&values[0])
		}
		shape := make([]C.size_t, len(t.shape))
		for i, length := range t.shape {
			shape[i] = C.size_t(length)
		}
		if err := check(C.xnn_define_tensor_value(subgraph, C.xnn_datatype_fp32, C.size_t(len(shape)), &shape[0], weights, C.uint32_t(id), flags, &defined)); err != nil {
			return err
		}
	}
	for _, l := range g.layers {
		if err := check(define(subgraph, g, l)); err != nil {
			return err
		}
	}
	var handle C.xnn_runtime_t
	if err := check(C.xnn_create_runtime(subgraph, &handle)); err != nil {
		return err
	}
	r.handle = handle
	return check(C.xnn_setup_runtime(r.handle, C.size_t(len(externals)), &externals[0]))
}

// define adds a layer to a subgraph.
func define(subgraph C.xnn_subgraph_t, g graph, l layer) C.enum_xnn_status {
	in := func(i int) C.uint32_t { return C.uint32_t(l.inputs[i]) }
	out, least, most := C.uint32_t(l.output), C.float(l.least), C.float(l.most)
	switch l.kind {
	case addition:
		return C.xnn_define_add2(subgraph, least, most, in(0), in(1), out, 0)
	case bilinearResize: // XNNPACK's default is the file's way: pixels have their centres at halves
		shape := g.tensors[l.output].shape
		return C.xnn_define_static_resize_bilinear_2d(subgraph, C.size_t(shape[1]), C.size_t(shape[2]), in(0), out, 0)
	}
	filter, stride := g.tensors[l.inputs[1]].shape, C.uint32_t(l.stride)
	height, width, channels := C.uint32_t(filter[1]), C.uint32_t(filter[2]), C.size_t(filter[3])
	const padding = C.XNN_FLAG_TENSORFLOW_SAME_PADDING
	if l.kind == depthwiseConvolution {
		return C.xnn_define_depthwise_convolution_2d(subgraph, 0, 0, 0, 0, height, width, stride, stride, 1, 1, 1, channels,
			least, most, in(0), in(1), in(2), out, padding)
	}
	return C.xnn_define_convolution_2d(subgraph, 0, 0, 0, 0, height, width, stride, stride, 1, 1, 1, channels, C.size_t(filter[0]),
		least, most, in(0), in(1), in(2), out, padding)
}

// allocate returns values that last until close. XNNPACK may read a little beyond them.
func (r *runtime) allocate(values int) []float32 {
	memory := C.malloc(C.size_t(values)*C.sizeof_float + C.XNN_EXTRA_BYTES) // cgo's malloc never returns nil
	r.memory = append(r.memory, memory)
	return unsafe.Slice((*float32)(memory), values)
}

func (r *runtime) run() error { return check(C.xnn_invoke_runtime(r.handle)) }

func (r *runtime) close() {
	C.xnn_delete_runtime(r.handle)
	for _, memory := range r.memory {
		C.free(memory)
	}
	*r = runtime{}
}
