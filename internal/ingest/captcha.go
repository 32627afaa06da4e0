package ingest

import (
	"net/http"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) postCaptcha(v *visit) error {
	if err := s.arrive(v, sale.RouteCaptcha, shed.Captcha); err != nil {
		return err
	}
	// A rehearsal bears the real cost of a picture, but has nobody to read it.
	challenge, err := s.captchas.Draw(v.sale.Sale, v.login.Shopper, v.login.TestOnly)
	if err != nil {
		return err
	}
	s.tallies.add(v.sale, "captchas", "")
	return web.JSON(v.w, http.StatusCreated, &challenge)
}

func (s *server) postAudio(v *visit) error {
	if !s.Catalog.Rules().AudioEnabled {
		return sale.Refusef(sale.Busy, "Audio is switched off for now.")
	}
	if err := s.arrive(v, sale.RouteCaptcha, shed.Captcha); err != nil {
		return err
	}
	var request struct {
		CaptchaID string `json:"captcha_id"`
		Lang      string `json:"lang"`
	}
	if err := web.Decode(v.w, v.r, maxBodyBytes, &request); err != nil {
		return err
	}
	wav, err := s.captchas.Audio(v.sale.Sale, v.login.Shopper, request.CaptchaID, request.Lang)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "audio/wav")
	v.w.Header().Set("Cache-Control", "no-store")
	_, _ = v.w.Write(wav)
	return nil
}
