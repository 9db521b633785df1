package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// source draws the inputs of a kernel, the same ones for the same seed.
type source struct{ *rand.Rand }

func (s source) floats(n int, scale float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = scale * (2*s.Float32() - 1)
	}
	return x
}

func (s source) bytes(n int) []uint8 {
	x := make([]uint8, n)
	for i := range x {
		x[i] = uint8(s.Uint32())
	}
	return x
}

// weights returns n values that add up to unit.
func (s source) weights(n, unit int) []int16 {
	w := make([]int16, n)
	for range 128 {
		w[s.IntN(n)] += int16(unit / 128)
	}
	return w
}

// positiveDefinite returns the lower triangle of such a matrix, and NaN above it.
func (s source) positiveDefinite(n int) []float64 {
	a := slices.Repeat([]float64{math.NaN()}, n*n)
	for i := range n {
		for j := range i {
			a[i*n+j] = 2*s.Float64() - 1
		}
		a[i*n+i] = float64(n)
	}
	return a
}

func widened[T uint8 | int16](x []T) []float32 {
	y := make([]float32, len(x))
	for i, v := range x {
		y[i] = float32(v)
	}
	return y
}

// calls runs each kernel on inputs of about n values, and returns its output.
var calls = map[string]func(s source, n int) []float32{
	"Dot": func(s source, n int) []float32 { return []float32{Dot(s.floats(n, 1), s.floats(n, 1))} },
	"SquaredDistance": func(s source, n int) []float32 {
		return []float32{SquaredDistance(s.floats(n, 1), s.floats(n, 1))}
	},
	"Axpy":  mapped(Axpy),
	"Scale": mapped(Scale),
	"BlockSquares": func(s source, n int) []float32 {
		dst := make([]float32, n)
		BlockSquares(dst, s.floats(n*4*(1+s.IntN(8)), 1))
		return dst
	},
	"AddBlocks": func(s source, n int) []float32 {
		dst := s.floats(n*4*(1+s.IntN(8)), 1)
		AddBlocks(dst, s.floats(n, 1), s.floats(len(dst), 1))
		return dst
	},
	"ArgMax": func(s source, n int) []float32 { return []float32{float32(ArgMax(widened(s.bytes(n))))} },
	"Widen": func(s source, n int) []float32 {
		dst := make([]float32, n)
		Widen(dst, s.bytes(n))
		return dst
	},
	"Narrow": func(s source, n int) []float32 {
		dst := make([]uint8, n)
		Narrow(dst, s.floats(n, 300))
		return widened(dst)
	},
	"RootBytes": func(s source, n int) []float32 {
		dst := make([]uint8, n)
		RootBytes(dst, 300, s.floats(n, 300))
		return widened(dst)
	},
	"Dots": func(s source, n int) []float32 {
		rowsA, rowsB, dim := 1+s.IntN(8), 1+s.IntN(60), n*(1+s.IntN(8))
		dst := s.floats(rowsA*rowsB, 1)
		Dots(dst, s.floats(rowsA*dim, 1), s.floats(rowsB*dim, 1), dim)
		return dst
	},
	"Combine": func(s source, n int) []float32 {
		dst, rows := s.floats(n, 1), s.IntN(12)
		Combine(dst, s.floats(rows, 1), s.floats(rows*(n+3), 1), n+3)
		return dst
	},
	"Cholesky": func(s source, n int) (lower []float32) {
		a := s.positiveDefinite(n)
		Cholesky(a, n)
		for i := range n {
			for _, value := range a[i*n:][:i+1] {
				lower = append(lower, float32(value))
			}
		}
		return lower
	},
	"Blur3": blurred(Blur3),
	"Blur5": blurred(Blur5),
	"Subtract": func(s source, n int) []float32 {
		dst := make([]float32, n)
		Subtract(dst, s.floats(n, 1), s.floats(n, 1))
		return dst
	},
	"Halve": func(s source, n int) []float32 {
		dst := make([]float32, n)
		Halve(dst, s.floats(4*n+3, 1), 2*n+3)
		return dst
	},
	"Double": func(s source, n int) []float32 {
		dst := make([]float32, 2*n)
		Double(dst, s.floats(n, 1))
		return dst
	},
	"Darkest":   ofThree(Darkest),
	"Brightest": ofThree(Brightest),
	"CountChanged": func(s source, n int) []float32 {
		return []float32{float32(CountChanged(s.bytes(n), s.bytes(n), uint8(s.Uint32())))}
	},
	"Warp": func(s source, n int) []float32 {
		dst, u := make([]float32, n), s.floats(n, 9)
		u[s.IntN(n)], u[s.IntN(n)] = float32(math.NaN()), float32(math.Inf(1))
		Warp(dst, s.floats(n, 1), u, s.floats(n, 9), s.floats(13*(n+1), 1), n+1, s.IntN(12), n, 12)
		return dst
	},
	"Constrain": func(s source, n int) []float32 {
		terms := make([]float32, Terms*(n+1))
		Constrain(terms, n+1, s.floats(n+20, 1), s.floats(n+20, 1), s.floats(n, 1), s.floats(n, 1), s.floats(n, 1), 10)
		return terms
	},
	"Solve": func(s source, n int) []float32 {
		u, v := s.floats(n, 1), s.floats(n, 1)
		Solve(u, v, s.floats(Terms*(n+1), 1), n+1, 3)
		return slices.Concat(u, v)
	},
	"Compare": func(s source, n int) []float32 {
		dst := make([]float32, n)
		Compare(dst, s.floats(n, 1), s.floats(n, 1), s.floats(n, 1))
		return dst
	},
	"Choose": func(s source, n int) []float32 {
		dst := s.floats(n, 1)
		Choose(dst, s.floats(n, 1), s.floats(n, 1), 0.2)
		return dst
	},
	"Orient": func(s source, n int) []float32 {
		dst, side := make([]float32, n*Entry), 2<<s.IntN(2)
		Orient(dst, s.floats(n*Entry, 1), s.floats(20*n, 1), s.floats(20*n, 1), 5*n, side, n)
		return dst
	},
	"AddCells": func(s source, n int) []float32 {
		dst := s.floats(Fields*40, 1)
		AddCells(dst, 40, s.floats(7*n+100, 1), &[3]int{n, 3 * n, 7 * n}, &[3]int{0, 32, 64})
		return dst
	},
	"MixRows": func(s source, n int) []float32 {
		dst, rows := make([]int16, n), 1+s.IntN(6)
		MixRows(dst, s.bytes(rows*(n+2)), n+2, s.weights(rows, RowUnit))
		return widened(dst)
	},
	"MixColumns": func(s source, n int) []float32 {
		dst, taps := make([]uint8, n), TapStep*(1+s.IntN(3))
		src, starts := make([]int16, 3*n+taps), make([]int32, n)
		MixRows(src, s.bytes(len(src)), 0, []int16{RowUnit})
		var weights []int16
		for i := range starts {
			starts[i], weights = int32(3*i), append(weights, s.weights(taps, ColumnUnit)...)
		}
		MixColumns(dst, src, starts, weights, taps)
		return widened(dst)
	},
}

func mapped(kernel func(dst []float32, a float32, x []float32)) func(source, int) []float32 {
	return func(s source, n int) []float32 {
		dst := s.floats(n, 1)
		kernel(dst, 1.5, s.floats(n, 4))
		return dst
	}
}

func ofThree(kernel func(dst, a, b, c []uint8)) func(source, int) []float32 {
	return func(s source, n int) []float32 {
		dst := make([]uint8, n)
		kernel(dst, s.bytes(n), s.bytes(n), s.bytes(n))
		return widened(dst)
	}
}

func blurred(kernel func(dst, src []float32, stride int)) func(source, int) []float32 {
	return func(s source, n int) []float32 {
		dst := make([]float32, n*(1+s.IntN(6)))
		kernel(dst, s.floats(len(dst)+4*n+4, 1), n)
		return dst
	}
}

func TestAssemblyAgreesWithPlainGo(t *testing.T) {
	if !useAVX2 {
		t.Skip("this processor has no AVX2")
	}
	defer func() { useAVX2 = true }()
	for name, call := range calls {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			seed, n := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 300).Draw(t, "n")
			useAVX2 = true
			got := call(source{rand.New(rand.NewPCG(seed, 0))}, n)
			useAVX2 = false
			for i, want := range call(source{rand.New(rand.NewPCG(seed, 0))}, n) {
				if !(math.Abs(float64(got[i]-want)) <= 1e-4+1e-5*math.Abs(float64(want))) {
					t.Fatalf("value %d is %v in assembly and %v in Go", i, got[i], want)
				}
			}
		}))
	}
}

func TestOrientSplitsAVectorBetweenItsTwoBins(t *testing.T) {
	got := make([]float32, Bins)
	Orient(got, make([]float32, Bins), []float32{-3, 0, 0, 0}, []float32{1, 0, 0, -2}, 2, 2, 1)
	for k, want := range []float64{0, 0, 0, math.Sqrt2, 2, 0, 2, 0} {
		if math.Abs(float64(got[k])-want) > 1e-5 {
			t.Fatalf("histogram %v: bin %d should be %v", got, k, want)
		}
	}
}

func TestDotsMultipliesRowsByRows(t *testing.T) {
	got := make([]float32, 4)
	Dots(got, []float32{1, 2, 3, 4}, []float32{5, 6, 7, 8}, 2)
	if want := []float32{17, 23, 39, 53}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestCholeskyFactorsMultiplyToTheMatrix(t *testing.T) {
	for n := 1; n < 60; n++ {
		want := source{rand.New(rand.NewPCG(1, 0))}.positiveDefinite(n)
		l := slices.Clone(want)
		if !Cholesky(l, n) {
			t.Fatalf("a positive definite matrix of %d rows is refused", n)
		}
		for i := range n {
			for j := range i + 1 {
				if got := floats.Dot(l[i*n:][:j+1], l[j*n:][:j+1]); !(math.Abs(got-want[i*n+j]) < 1e-12) {
					t.Fatalf("%d rows: value %d, %d is %v, want %v", n, i, j, got, want[i*n+j])
				}
			}
		}
	}
}

func TestCholeskyRefusesAMatrixThatIsNotPositiveDefinite(t *testing.T) {
	for _, a := range [][]float64{{1, 0, 2, 1}, {1, 0, 1, 1}, {1, 0, math.NaN(), 1}} {
		if Cholesky(slices.Clone(a), 2) {
			t.Errorf("%v is factored", a)
		}
	}
}
