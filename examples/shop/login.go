package main

import (
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const sessionCookie = "shop_session"

// logIn vouches for the shopper and sends them to the sale. A real shop checks a password here.
func (s *shop) logIn(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSpace(r.FormValue("name"))
	if name == "" {
		show(w, http.StatusBadRequest, "login", nil)
		return
	}
	claims := jwt.RegisteredClaims{Subject: name, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	login, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(s.jwtSecret))
	if err != nil {
		show(w, http.StatusInternalServerError, "message", "The login could not be signed.")
		return
	}
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: login, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	// A browser sends no fragment to a server, so the login is in nobody's access log.
	http.Redirect(w, r, s.saleURL+"#jwt="+login, http.StatusSeeOther)
}

// forShopper stands in for the shop's own sessions.
func (s *shop) forShopper(handle func(w http.ResponseWriter, r *http.Request, shopper string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.RegisteredClaims
		cookie, err := r.Cookie(sessionCookie)
		if err == nil {
			_, err = jwt.ParseWithClaims(cookie.Value, &claims, s.key, jwt.WithValidMethods([]string{"HS256"}))
		}
		if err != nil {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		handle(w, r, claims.Subject)
	}
}

func (s *shop) key(*jwt.Token) (any, error) { return []byte(s.jwtSecret), nil }
