package captcha

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"sync"
)

const (
	width  = 200
	height = 75
)

// Dark ink on white shows on a dark page too.
var palette = color.Palette{color.White, color.RGBA{0x1c, 0x2b, 0x4a, 0xff}}

// With two colours a picture is 2 KB, which is not worth compressing.
var encoder = png.Encoder{CompressionLevel: png.NoCompression, BufferPool: new(encoderPool)}

// bitmap has a byte a pixel, which is 1 for ink.
type bitmap [height * width]byte

// dot inks a square, unless it would touch the edge.
func (b *bitmap) dot(at point, size int) {
	left, top := int(real(at))-size/2, int(imag(at))-size/2
	if left < 0 || top < 0 || left+size >= width || top+size >= height {
		return
	}
	for y := top; y < top+size; y++ {
		for x := left; x < left+size; x++ {
			b[y*width+x] = 1
		}
	}
}

func (b *bitmap) png() []byte {
	file := bytes.NewBuffer(make([]byte, 0, len(b)/7))
	// It could only fail on an empty picture, or on writing.
	_ = encoder.Encode(file, &image.Paletted{Pix: b[:], Stride: width, Rect: image.Rect(0, 0, width, height), Palette: palette})
	return file.Bytes()
}

type encoderPool struct{ pool sync.Pool }

func (p *encoderPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer) // nil tells the encoder to make one
	return buffer
}

func (p *encoderPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }
