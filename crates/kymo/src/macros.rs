/// Records a zone from here to the end of the scope.
///
/// ```
/// # let (path, bytes, level) = (std::path::Path::new("a.png"), 512, Some(3));
/// kymo::zone!("physics");
/// kymo::zone!("load", bytes = bytes, path = path);            // typed fields
/// kymo::zone!("load", file = %path.display(), level = ?level); // by Display and Debug
/// kymo::zone!("draw", colour: 0x4080ff, text: "first pass");
/// kymo::zone!(format_args!("script {}", path.display()));     // named at run time
/// ```
///
/// The name comes first. A literal is registered once. Any other [`ToValue`](crate::ToValue) is sent each time, and
/// each distinct name gets statistics of its own. A constant `colour: 0xRRGGBB` for the site may come next, and then
/// any of the items of [`note!`](crate::note).
#[macro_export]
macro_rules! zone {
    ($($arguments:tt)+) => {
        let _zone = $crate::zone_guard!($($arguments)+);
    };
}

/// Like [`zone!`], but gives the [`Zone`](crate::Zone), which can be annotated later or ended early.
///
/// ```
/// let zone = kymo::zone_guard!("parse");
/// let words = "a b c".split(' ').count();
/// kymo::note!(zone, words = words);
/// drop(zone);
/// ```
#[macro_export]
macro_rules! zone_guard {
    ($name:literal $(, $($rest:tt)*)?) => {
        $crate::__open!(Zone, $name, enter(), $($($rest)*)?)
    };
    ($name:expr $(, $($rest:tt)*)?) => {
        $crate::__open!(Zone, "", begin_named(&$name), $($($rest)*)?)
    };
}

/// The static site of the place where it is used.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($name:expr, $colour:expr) => {{
        fn __kymo_marker() -> &'static str {
            ::core::any::type_name_of_val(&__kymo_marker)
        }
        static __KYMO_SITE: $crate::raw::Site =
            $crate::raw::Site::beside(__kymo_marker, $name, ::core::file!(), ::core::line!(), $colour);
        &__KYMO_SITE
    }};
}

/// Opens a `Zone` or a `Span` through a method of its site, and adds its notes.
#[doc(hidden)]
#[macro_export]
macro_rules! __open {
    (@site $type:ident, $name:expr, $begin:ident $arguments:tt, $colour:expr, $($notes:tt)*) => {
        if $crate::__private::ENABLE && $crate::is_recording() {
            let zone = $crate::__site!($name, $colour).$begin $arguments;
            $crate::__notes!(zone, $($notes)*);
            zone
        } else {
            $crate::$type::none()
        }
    };
    ($type:ident, $name:expr, $begin:ident $arguments:tt, colour: $colour:expr $(, $($notes:tt)*)?) => {
        $crate::__open!(@site $type, $name, $begin $arguments, ::core::option::Option::Some($colour), $($($notes)*)?)
    };
    ($type:ident, $name:expr, $begin:ident $arguments:tt, $($notes:tt)*) => {
        $crate::__open!(@site $type, $name, $begin $arguments, ::core::option::Option::None, $($notes)*)
    };
}

/// Says more of an open [`Zone`](crate::Zone) or [`Span`](crate::Span). Unlike their methods, it evaluates nothing
/// when recording is off.
///
/// | Item | Adds |
/// |---|---|
/// | `key = value` | a typed field, from any [`ToValue`](crate::ToValue) |
/// | `key = %value`, `key = ?value` | a text field, by `Display` or `Debug` |
/// | `text: value` | a line of text |
/// | `label: value` | a name for this one instance |
/// | `tint: 0xRRGGBB` | a colour for this one instance |
/// | `stack: true` | the call stack |
///
/// ```
/// # let misses = 3;
/// let zone = kymo::zone_guard!("lookup");
/// kymo::note!(zone, misses = misses, text: format_args!("{misses} of 8 missed"), tint: 0xff0000);
/// ```
#[macro_export]
macro_rules! note {
    ($zone:expr, $($notes:tt)+) => {{
        let zone = &$zone;
        if $crate::__private::ENABLE && zone.is_recording() {
            $crate::__notes!(zone, $($notes)+);
        }
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __notes {
    ($zone:ident,) => {};
    ($zone:ident, $key:ident = %$value:expr $(, $($rest:tt)*)?) => {
        $crate::__notes!($zone, $key = ::core::format_args!("{}", $value), $($($rest)*)?);
    };
    ($zone:ident, $key:ident = ?$value:expr $(, $($rest:tt)*)?) => {
        $crate::__notes!($zone, $key = ::core::format_args!("{:?}", $value), $($($rest)*)?);
    };
    ($zone:ident, $key:ident = $value:expr $(, $($rest:tt)*)?) => {
        $zone.field($crate::name!(::core::stringify!($key)), &$value);
        $crate::__notes!($zone, $($($rest)*)?);
    };
    ($zone:ident, tint: $colour:expr $(, $($rest:tt)*)?) => {
        $zone.tint($colour);
        $crate::__notes!($zone, $($($rest)*)?);
    };
    ($zone:ident, stack: $wanted:expr $(, $($rest:tt)*)?) => {
        if $wanted {
            $zone.stack();
        }
        $crate::__notes!($zone, $($($rest)*)?);
    };
    ($zone:ident, colour: $($rest:tt)*) => {
        ::core::compile_error!("a site's `colour:` comes straight after its name; for one instance, use `tint:`");
    };
    ($zone:ident, $method:ident: $value:expr $(, $($rest:tt)*)?) => {
        $zone.$method(&$value);
        $crate::__notes!($zone, $($($rest)*)?);
    };
}

/// Ends a frame and begins the next, in the default set or in a named one.
///
/// ```
/// kymo::frame!();
/// kymo::frame!("audio");
/// ```
#[macro_export]
macro_rules! frame {
    () => {
        $crate::frame!("")
    };
    ($set:expr $(,)?) => {
        $crate::__frame!(frame, $set)
    };
}

/// Begins a frame of a set that has pauses between its frames.
///
/// ```
/// kymo::frame_begin!("level load");
/// kymo::frame_end!("level load");
/// ```
#[macro_export]
macro_rules! frame_begin {
    ($set:expr $(,)?) => {
        $crate::__frame!(frame_begin, $set)
    };
}

/// Ends the frame that [`frame_begin!`] began.
#[macro_export]
macro_rules! frame_end {
    ($set:expr $(,)?) => {
        $crate::__frame!(frame_end, $set)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __frame {
    ($edge:ident, $set:expr) => {
        if $crate::__private::ENABLE && $crate::is_recording() {
            $crate::raw::$edge($crate::ToValue::to_value(&$set));
        }
    };
}

/// Adds a value, of any number type, to a plot. The last [`PlotStyle`](crate::PlotStyle) that it was given holds.
///
/// ```
/// use kymo::{PlotStyle, PlotUnit};
/// kymo::plot!("entities", 250);
/// kymo::plot!("heap", 1 << 20, style: PlotStyle::new(PlotUnit::Bytes).stepped());
/// ```
#[macro_export]
macro_rules! plot {
    ($name:expr, $value:expr $(, style: $style:expr)? $(,)?) => {
        if $crate::__private::ENABLE && $crate::is_recording() {
            $crate::raw::plot(
                $crate::ToValue::to_value(&$name),
                $value as f64,
                ::core::option::Option::None$(.or(::core::option::Option::Some($style)))?,
            );
        }
    };
}

/// Records a line of a log, formatted as by `format!` but with no allocation.
///
/// A [`severity:`](crate::Severity), a `colour:` and `stack: true` may come first, in that order. `text:` takes text
/// as it is, UTF-8 or not.
///
/// ```
/// # let name = "harbour";
/// kymo::message!("loaded {name}");
/// kymo::message!(severity: kymo::Severity::Warning, "{} is missing", name);
/// kymo::message!(colour: 0x00c000, text: b"caf\xe9");
/// ```
#[macro_export]
macro_rules! message {
    (severity: $severity:expr, $($rest:tt)+) => {
        $crate::__message!($severity; $($rest)+)
    };
    ($($rest:tt)+) => {
        $crate::__message!($crate::Severity::Info; $($rest)+)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __message {
    ($severity:expr; colour: $colour:expr, $($rest:tt)+) => {
        $crate::__message!($severity, ::core::option::Option::Some($colour); $($rest)+)
    };
    ($severity:expr; $($rest:tt)+) => {
        $crate::__message!($severity, ::core::option::Option::None; $($rest)+)
    };
    ($severity:expr, $colour:expr; stack: true, $($rest:tt)+) => {
        $crate::__message!($severity, $colour, with_stack; $($rest)+)
    };
    ($severity:expr, $colour:expr; $($rest:tt)+) => {
        $crate::__message!($severity, $colour, new; $($rest)+)
    };
    ($severity:expr, $colour:expr, $start:ident; text: $text:expr $(,)?) => {
        if $crate::__private::ENABLE && $crate::is_recording() {
            $crate::raw::Message::$start($severity, $colour).text(&$text);
        }
    };
    ($severity:expr, $colour:expr, $start:ident; $($format:tt)+) => {
        $crate::__message!($severity, $colour, $start; text: ::core::format_args!($($format)+))
    };
}
