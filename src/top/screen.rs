//! Takes over the terminal, and gives it back as it was.

use std::io;
use std::io::{Read, Write, stdin, stdout};

use rustix::termios;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;

use super::render::Viewport;

/// Switches to the alternate screen, hides the cursor, and clips long lines instead of wrapping them.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &str = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const HOME: &str = "\x1b[H";
const ERASE_LINE: &str = "\x1b[2K";

/// `q`, Ctrl-C, Ctrl-D and Ctrl-\.
const QUIT_KEYS: &[u8] = b"qQ\x03\x04\x1c";

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Resized,
    Quit,
}

pub struct Screen {
    /// Absent when stdin is not a terminal.
    original_modes: Option<Termios>,
    quit_key: mpsc::Receiver<()>,
    interrupt: Signal,
    terminate: Signal,
    resize: Signal,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let (pressed, quit_key) = mpsc::channel(1);
        let screen = Self {
            original_modes: termios::tcgetattr(stdin()).ok(),
            quit_key,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            resize: signal(SignalKind::window_change())?,
        };
        if let Some(mut modes) = screen.original_modes.clone() {
            // Without ISIG, Ctrl-Z cannot leave the shell on the alternate screen with no echo.
            modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
            modes.special_codes[SpecialCodeIndex::VMIN] = 1;
            termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?;
            std::thread::Builder::new().spawn(move || {
                let _ = stdin().lock().bytes().map_while(Result::ok).find(|key| QUIT_KEYS.contains(key));
                let _ = pressed.blocking_send(());
            })?;
        }
        write(ENTER)?;
        Ok(screen)
    }

    pub fn viewport(&self) -> Viewport {
        let size = termios::tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        let (columns, lines) = size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()));
        Viewport { columns, lines, colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
    }

    /// Overwrites line by line, because clearing the screen first flickers.
    pub fn draw(&self, lines: &[String]) -> io::Result<()> {
        let line = |index| format!("{ERASE_LINE}{}", lines.get(index).map_or("", String::as_str));
        let all: Vec<_> = (0..self.viewport().lines).map(line).collect();
        write(&format!("{HOME}{}", all.join("\r\n")))
    }

    pub async fn event(&mut self) -> Event {
        tokio::select! {
            _ = self.resize.recv() => Event::Resized,
            _ = self.interrupt.recv() => Event::Quit,
            _ = self.terminate.recv() => Event::Quit,
            Some(()) = self.quit_key.recv() => Event::Quit,
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = write(LEAVE);
        if let Some(modes) = &self.original_modes {
            let _ = termios::tcsetattr(stdin(), OptionalActions::Now, modes);
        }
    }
}

fn write(text: &str) -> io::Result<()> {
    let mut stdout = stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
