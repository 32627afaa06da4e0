package captcha

import (
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
)

const (
	width  = 200
	height = 75
	// A row starts with PNG's filter, which is 0 for none.
	rowBytes = 1 + width/8
)

// bitmap has a bit a pixel, laid out as in a PNG. At 2 KB it is not worth compressing.
type bitmap [height * rowBytes]byte

// dot inks a square of up to 8 pixels a side, unless it would touch the edge.
func (b *bitmap) dot(at point, size int) {
	left, top := int(real(at))-size/2, int(imag(at))-size/2
	if left < 0 || top < 0 || left+size >= width || top+size >= height {
		return
	}
	ink := ^uint16(0xffff>>size) >> (left % 8)
	for y := top; y < top+size; y++ {
		pair := b[y*rowBytes+1+left/8:]
		binary.BigEndian.PutUint16(pair, binary.BigEndian.Uint16(pair)|ink)
	}
}

// png is the picture in dark ink on white, which shows on a dark page too. image/png would take it apart pixel by pixel.
func (b *bitmap) png() []byte {
	file := append(make([]byte, 0, len(b)+100), "\x89PNG\r\n\x1a\n"...)
	chunk := func(name string, parts ...[]byte) {
		start := len(file)
		file = append(append(file, 0, 0, 0, 0), name...)
		for _, part := range parts {
			file = append(file, part...)
		}
		binary.BigEndian.PutUint32(file[start:], uint32(len(file)-start-8))
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start+4:]))
	}
	const depth, paletted, size = 1, 3, uint16(len(b))
	chunk("IHDR", []byte{0, 0, 0, width, 0, 0, 0, height, depth, paletted, 0, 0, 0})
	chunk("PLTE", []byte{0xff, 0xff, 0xff, 0x1c, 0x2b, 0x4a})
	// zlib's header, and that of its one stored block.
	stored := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte{0x78, 0x01, 0x01}, size), ^size)
	chunk("IDAT", stored, b[:], binary.BigEndian.AppendUint32(nil, adler32.Checksum(b[:])))
	chunk("IEND")
	return file
}
