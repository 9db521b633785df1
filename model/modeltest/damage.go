package modeltest

import (
	"math"
	"reflect"
	"testing"

	"github.com/kinetrace/kinetrace/model"
)

// Damage corrupts each number, string, list and pointer of a classifier in turn, as a
// hostile bundle might, and then restores it. Check must refuse the result, or else the
// classifier must still give finite scores on the set's first clip. The classifier must
// be a pointer to a struct.
func Damage(t *testing.T, c model.Classifier, set *model.Set) {
	t.Helper()
	one, refused := *set, 0
	one.Clips = one.Clips[:1]
	spoil(reflect.ValueOf(c).Elem(), "", func(path string) {
		if c.Check(set.Shape, set.Classes) != nil {
			refused++
			return
		}
		t.Run(path, func(t *testing.T) { Score(t, c, &one) })
	})
	if err := c.Check(set.Shape, set.Classes); err != nil || refused == 0 {
		t.Errorf("Check refused %d kinds of damage, and says of the whole classifier: %v", refused, err)
	}
}

// spoil applies each kind of damage to v and to its parts, and calls try after each. In
// a list it damages only the last element.
func spoil(v reflect.Value, path string, try func(path string)) {
	var damaged []reflect.Value
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			spoil(v.Field(i), path+"."+v.Type().Field(i).Name, try)
		}
		return
	case v.Kind() == reflect.Pointer && !v.IsNil():
		spoil(v.Elem(), path, try)
	case v.Kind() == reflect.Slice && v.Len() > 0:
		last := v.Len() - 1
		spoil(v.Index(last), path, try)
		damaged = append(damaged, v.Slice(0, last), reflect.Append(v.Slice3(0, last+1, last+1), v.Index(last)))
	case v.CanInt():
		for _, n := range []int64{-1, v.Int() - 1, v.Int() + 1, 1 << 40, math.MaxInt64} {
			damaged = append(damaged, reflect.ValueOf(n))
		}
	case v.CanFloat():
		for _, x := range []float64{math.NaN(), math.Inf(1), -1, 1e-300, 1e5, 3e38, -3e38, 1e300} {
			damaged = append(damaged, reflect.ValueOf(x))
		}
	}
	whole := reflect.New(v.Type()).Elem()
	whole.Set(v)
	for _, d := range append(damaged, reflect.Zero(v.Type())) {
		v.Set(d.Convert(v.Type()))
		try(path)
	}
	v.Set(whole)
}
