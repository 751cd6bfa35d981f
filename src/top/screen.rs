//! Takes over the terminal, and gives it back as it was.

use std::io::{IsTerminal, Write, stdin, stdout};
use std::{env, io, thread};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::Print;
use crossterm::terminal::{
    Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, event, execute, queue, terminal};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;

use super::render::Viewport;

/// Columns and lines, for a terminal that does not tell its size.
const DEFAULT_SIZE: (u16, u16) = (80, 24);

pub enum ScreenEvent {
    Resized,
    Quit,
}

/// Dropping it restores the terminal. It catches the signals that end a process, so that it is dropped after those too.
pub struct Screen {
    quit_key: mpsc::Receiver<()>,
    interrupt: Signal,
    terminate: Signal,
    hang_up: Signal,
    resize: Signal,
}

pub fn can_redraw() -> bool {
    stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let (quit_sender, quit_key) = mpsc::channel(1);
        let screen = Self {
            quit_key,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: signal(SignalKind::hangup())?,
            resize: signal(SignalKind::window_change())?,
        };
        // With stdin redirected no keys are read, and Ctrl-C arrives as a signal.
        if stdin().is_terminal() {
            // Raw mode also turns off Ctrl-Z, which would leave the shell on the alternate screen with no echo.
            terminal::enable_raw_mode()?;
            thread::Builder::new().spawn(move || {
                wait_for_quit_key();
                let _ = quit_sender.blocking_send(());
            })?;
        }
        execute!(stdout(), EnterAlternateScreen, cursor::Hide, DisableLineWrap)?;
        Ok(screen)
    }

    pub fn viewport(&self) -> Viewport {
        let size = terminal::window_size().ok().filter(|size| size.columns > 0 && size.rows > 0);
        let (columns, lines) = size.map_or(DEFAULT_SIZE, |size| (size.columns, size.rows));
        let colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Viewport { columns: columns.into(), lines: lines.into(), colour }
    }

    /// Overwrites line by line and in one write, because clearing the screen first flickers.
    pub fn draw(&self, lines: &[String]) -> io::Result<()> {
        let mut frame = Vec::new();
        for index in 0..self.viewport().lines {
            let line = lines.get(index).map_or("", String::as_str);
            queue!(frame, cursor::MoveTo(0, index as u16), Clear(ClearType::CurrentLine), Print(line))?;
        }
        stdout().write_all(&frame)?;
        stdout().flush()
    }

    pub async fn next_event(&mut self) -> ScreenEvent {
        tokio::select! {
            _ = self.resize.recv() => ScreenEvent::Resized,
            _ = self.interrupt.recv() => ScreenEvent::Quit,
            _ = self.terminate.recv() => ScreenEvent::Quit,
            _ = self.hang_up.recv() => ScreenEvent::Quit,
            Some(()) = self.quit_key.recv() => ScreenEvent::Quit,
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(stdout(), EnableLineWrap, cursor::Show, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

/// Also returns when the terminal can no longer be read.
fn wait_for_quit_key() {
    while let Ok(event) = event::read() {
        if matches!(event, event::Event::Key(key) if is_quit_key(key)) {
            return;
        }
    }
}

fn is_quit_key(key: KeyEvent) -> bool {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        // Terminals send the same byte for Ctrl-\ and Ctrl-4, and crossterm reports it as the latter.
        matches!(key.code, KeyCode::Char('c' | 'd' | '4'))
    } else {
        matches!(key.code, KeyCode::Char('q' | 'Q'))
    }
}
