package bounds

import (
	"fmt"
	"reflect"
)

// Tagged reports the first number in a struct, or in the structs within it, that is
// outside the limits in its tag, such as `range:"0,1"`. The error names the number
// by its CBOR keys, after the given name. A number without limits is an error too.
func Tagged[Struct any](name string, s Struct) error { return tagged(name, "", reflect.ValueOf(s)) }

func tagged(name, limits string, v reflect.Value) error {
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if err := tagged(name+"."+field.Tag.Get("cbor"), field.Tag.Get("range"), value); err != nil {
				return err
			}
		}
		return nil
	}
	var low, high float64
	if _, err := fmt.Sscanf(limits, "%g,%g", &low, &high); err != nil {
		return fmt.Errorf("%s has no range: %w", name, err)
	}
	switch v.Kind() {
	case reflect.Float32:
		return Range(name, float32(v.Float()), float32(low), float32(high))
	case reflect.Float64:
		return Range(name, v.Float(), low, high)
	}
	return Range(name, float64(v.Int()), low, high)
}
