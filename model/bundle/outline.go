package bundle

import (
	"errors"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// outline is a copy of the Bundle type that keeps only its lists of structs and strings,
// each replaced by [records]. A body is first decoded into it, to check the lengths of
// those lists. Otherwise a small file could use much memory: the decoder allocates a
// whole list before it reads it, and an element of one byte in the file can take a
// hundred in memory.
var outline = outlineOf(reflect.TypeFor[Bundle]())

func outlineOf(t reflect.Type) reflect.Type {
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(t) {
		part := field.Type
		if part.Kind() == reflect.Pointer {
			part = part.Elem()
		}
		switch {
		case field.Anonymous || !field.IsExported():
			continue
		case part.Kind() == reflect.Struct:
			part = outlineOf(part)
		case part.Kind() == reflect.Slice && part.Elem().Size() > reflect.TypeFor[float64]().Size():
			part = reflect.TypeFor[records]()
		default:
			continue
		}
		fields = append(fields, reflect.StructField{Name: field.Name, Type: part, Tag: field.Tag})
	}
	return reflect.StructOf(fields)
}

var errTooLong = errors.New("a list is impossibly long")

// records stands for a list whose elements are larger than a number. It stores nothing.
type records struct{}

// UnmarshalCBOR refuses a list of more than 65,535 records.
func (*records) UnmarshalCBOR(data []byte) error {
	// The first byte of a list whose length takes two bytes, and of null (RFC 8949 §3).
	const longestList, null = 0x99, 0xf6
	if data[0] > longestList && data[0] != null {
		return errTooLong
	}
	return nil
}

// maxOtherItems bounds the number of items in a body that are not floats. The largest
// bundle that the trainer writes, which is the first paper's method on 5,000 clips, has
// under a third as many.
const maxOtherItems = 1 << 18

// otherItems counts the items in well-formed CBOR that are not floats of 4 or 8 bytes.
// They need a limit because the decoder accepts an item of one byte for a number that
// takes 8 in memory (RFC 8949 §3).
func otherItems(body []byte) (n int) {
	const byteString, textString, float32Head, float64Head = 2, 3, 0xfa, 0xfb
	for len(body) > 0 {
		head := body[0]
		argument, size := uint64(head&31), 0
		if argument >= 24 {
			size, argument = [8]int{1, 2, 4, 8}[argument-24], 0
		}
		if major := head >> 5; major == byteString || major == textString {
			for _, b := range body[1:][:size] {
				argument = argument<<8 | uint64(b)
			}
			size += int(argument)
		}
		if body = body[1+size:]; head != float32Head && head != float64Head {
			n++
		}
	}
	return n
}

// decodeBody fills in b. For a large body it allocates less than twice the body's size.
func (b *Bundle) decodeBody(body []byte, mode cbor.DecMode) error {
	if err := decoding.Unmarshal(body, reflect.New(outline).Interface()); err != nil {
		return err
	}
	if otherItems(body) > maxOtherItems {
		return errTooLong
	}
	return mode.Unmarshal(body, b)
}
