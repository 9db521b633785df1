package bundle

import (
	"errors"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// outline is the type of a bundle with nothing but its lists of records, which
// hold nothing. The decoder allocates a whole list before it reads it, and a
// record of one byte can take a hundred, so a body is first decoded as this.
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

// records stands for a list of anything larger than numbers.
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

// maxOtherItems bounds what a body holds beside its floats. The largest that the
// trainer writes, of the first paper's method on 5,000 clips, has under a third of it.
const maxOtherItems = 1 << 18

// otherItems counts the items of well-formed CBOR that are no floats of 4 or 8
// bytes. The decoder takes one of a single byte for a number of 8 (RFC 8949 §3).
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

// decodeBody fills in b, with less than 2 bytes of memory for each of a large body's.
func (b *Bundle) decodeBody(body []byte, mode cbor.DecMode) error {
	if err := decoding.Unmarshal(body, reflect.New(outline).Interface()); err != nil {
		return err
	}
	if otherItems(body) > maxOtherItems {
		return errTooLong
	}
	return mode.Unmarshal(body, b)
}
