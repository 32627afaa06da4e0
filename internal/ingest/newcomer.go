package ingest

import (
	"net/http"

	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) postGuest(v *visit) error {
	if err := s.enter(v, sale.RouteGuests, shed.Captcha); err != nil {
		return err
	}
	return web.JSON(v.w, http.StatusCreated, struct {
		JWT string `json:"jwt"`
	}{s.identity.Guest()})
}

// postDevice sells a device of one's own for a proof of work. It answers 204 if the client has
// one, 200 with the work to do, and 201 with the cookie once that is done.
func (s *server) postDevice(v *visit) error {
	if err := s.enter(v, sale.RouteDevices, shed.Captcha); err != nil {
		return err
	}
	var request tokenRequest
	if err := web.Decode(v.w, v.r, maxBodyBytes, &request); err != nil {
		return err
	}
	v.w.Header().Set("Cache-Control", "no-store")
	if !identity.Shared(s.identity.Device(nil, v.r, v.login)) {
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if request.CaptchaID == "" {
		challenge, err := s.captchas.DrawDevice()
		if err != nil {
			return err
		}
		return web.JSON(v.w, http.StatusOK, &challenge)
	}
	device, err := s.captchas.CheckDevice(request.CaptchaID, request.CaptchaAnswer)
	if err != nil {
		return err
	}
	s.identity.SetDevice(v.w, v.r, device)
	v.w.WriteHeader(http.StatusCreated)
	return nil
}
