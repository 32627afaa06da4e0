package captcha

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/dchest/captcha"

	"github.com/sluice/sluice/internal/sale"
)

const answers = 1_000_000 // six digits

func (p puzzle) picture(reveal bool) Challenge {
	c := Challenge{
		ID: p.id, Kind: sale.CaptchaImage, ExpiresAt: p.expiresAt,
		Image: "data:image/png;base64," + base64.StdEncoding.EncodeToString(sketch(p.digitValues()).png()),
	}
	if reveal {
		c.Answer = p.digits()
	}
	return c
}

// Audio speaks a picture's digits, as a WAV file: in Chinese if lang starts with "zh", or else in English.
// A process always gives a challenge the same noise, so asking it again yields nothing to average out.
func (m *Maker) Audio(s *sale.Sale, shopper, id, lang string) ([]byte, error) {
	if s.Captcha != sale.CaptchaImage {
		return nil, sale.Refusef(sale.CaptchaFailed, "only a picture captcha has audio")
	}
	p, err := m.openPuzzle(scopeOf(s, shopper), id)
	if err != nil {
		return nil, err
	}
	voice := "en"
	if strings.HasPrefix(strings.ToLower(lang), "zh") {
		voice = "zh"
	}
	audio := captcha.NewAudio(p.id, p.digitValues(), voice)
	file := bytes.NewBuffer(make([]byte, 0, audio.EncodedLen()+1))
	if _, err := audio.WriteTo(file); err != nil {
		return nil, fmt.Errorf("encode a captcha's audio: %w", err)
	}
	return file.Bytes(), nil
}

// digits is a picture's answer, leading zeros included.
func (p puzzle) digits() string { return strconv.FormatUint(answers+p.secret%answers, 10)[1:] }

func (p puzzle) digitValues() []byte {
	values := []byte(p.digits())
	for i := range values {
		values[i] -= '0'
	}
	return values
}
