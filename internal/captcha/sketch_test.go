package captcha

import (
	"bytes"
	"image"
	"image/png"
	"testing"
)

func TestAPNGShowsEachDotWhereItWasPut(t *testing.T) {
	for x := -5; x < width+5; x++ {
		var b bitmap
		y := x%(height+10) - 3
		b.dot(complex(float64(x), float64(y)), 3)
		want := image.Rect(x-1, y-1, x+2, y+2)
		if !want.In(image.Rect(0, 0, width-1, height-1)) {
			want = image.Rectangle{}
		}
		picture, ok := must(png.Decode(bytes.NewReader(b.png()))).(*image.Paletted)
		if !ok {
			t.Fatal("the picture has no palette")
		}
		for i, ink := range picture.Pix {
			if at := image.Pt(i%width, i/width); (ink == 1) != at.In(want) {
				t.Fatalf("a dot at %d,%d left %v as %d", x, y, at, ink)
			}
		}
	}
}

func TestTheSameDigitsNeverGiveTheSamePicture(t *testing.T) {
	seen := map[bitmap]bool{}
	for range 200 {
		seen[*sketch([]byte{0, 1, 2, 7, 8, 9})] = true
	}
	if len(seen) != 200 {
		t.Errorf("200 pictures had only %d looks", len(seen))
	}
}
