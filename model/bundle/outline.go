package bundle

import (
	"errors"
	"reflect"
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

// records stands for a list of anything larger than numbers.
type records struct{}

// UnmarshalCBOR refuses a list of more than 65,535 records.
func (*records) UnmarshalCBOR(data []byte) error {
	// The first byte of a list whose length takes two bytes, and of null (RFC 8949 §3).
	const longestList, null = 0x99, 0xf6
	if data[0] > longestList && data[0] != null {
		return errors.New("a list is impossibly long")
	}
	return nil
}

// decodeBody fills in b, with at most 8 bytes of memory for each of a large body's.
func (b *Bundle) decodeBody(body []byte) error {
	if err := decoding.Unmarshal(body, reflect.New(outline).Interface()); err != nil {
		return err
	}
	return decoding.Unmarshal(body, b)
}
