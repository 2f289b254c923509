package private

import "testing"

func TestHideAndReveal(t *testing.T) {
	t.Setenv("HOME", "/root")
	v := New("TOKEN=made-up-token", "PIN=1234", "LEVEL=1", "URL=https://a:made-up-token@b")
	for text, want := range map[string]string{
		"-I/root/include -isystem/root /root:/root": "-I$HOME/include -isystem$HOME $HOME:$HOME",
		`"/root" file:///root/a`:                    `"$HOME" file://$HOME/a`,
		"/rootfs /usr/root/a ./root /root.c":        "/rootfs /usr/root/a ./root /root.c",
		"Bearer=xmade-up-tokenx":                    "Bearer=x$ENV{TOKEN}x",
		"1234 1234 12345 1":                         "$ENV{PIN} $ENV{PIN} 12345 1",
		"https://a:made-up-token@b/c":               "$ENV{URL}/c",
	} {
		if got := v.Hide(text); got != want || v.Reveal(got) != text {
			t.Errorf("%q is hidden as %q, and revealed as %q", text, got, v.Reveal(got))
		}
	}
}
