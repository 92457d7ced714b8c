//! The profile attribute of the kymo tracing profiler. Use it as `kymo::profile`.
//!
//! It needs only a function's name and the start of its body, so it reads tokens itself and costs its users no parser
//! to build.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// Makes each call of a function a zone, named after the function unless a name is given.
///
/// The arguments, if there are any, are those of `kymo::zone!`, and can use the function's parameters.
#[proc_macro_attribute]
pub fn profile(arguments: TokenStream, item: TokenStream) -> TokenStream {
    instrument(arguments, item.clone()).unwrap_or_else(|(span, problem)| {
        // The item is kept, so that its users give no errors of their own.
        let mut output = invoke(&["core", "compile_error"], string(problem), span);
        output.extend(item);
        output
    })
}

fn instrument(arguments: TokenStream, item: TokenStream) -> Result<TokenStream, (Span, &'static str)> {
    let not_a_function = (Span::call_site(), "#[kymo::profile] goes on a function that has a body");
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    let body = tokens.pop().and_then(braces).ok_or(not_a_function)?;
    let keyword = tokens.iter().position(|token| is_word(token, "fn")).ok_or(not_a_function)?;
    let name = tokens.get(keyword + 1).ok_or(not_a_function)?;
    for qualifier in &tokens[..keyword] {
        if is_word(qualifier, "async") {
            return Err((
                qualifier.span(),
                "#[kymo::profile] cannot time an async fn, because a zone must end on its thread before any .await; \
                 put kymo::zone! in a block that has no .await",
            ));
        }
        if is_word(qualifier, "const") {
            return Err((qualifier.span(), "#[kymo::profile] cannot time a const fn"));
        }
    }

    let arguments = if arguments.is_empty() { string(name.to_string().trim_start_matches("r#")) } else { arguments };
    let mut statements: Vec<TokenTree> = body.stream().into_iter().collect();
    let start = inner_attribute_tokens(&statements);
    statements.splice(start..start, invoke(&["kymo", "zone"], arguments, Span::call_site()));
    let mut instrumented = Group::new(Delimiter::Brace, statements.into_iter().collect());
    instrumented.set_span(body.span());
    tokens.push(instrumented.into());
    Ok(tokens.into_iter().collect())
}

/// A block, looking through the invisible group that a `macro_rules` fragment comes in.
fn braces(token: TokenTree) -> Option<Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => braces(group.stream().into_iter().last()?),
        _ => None,
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

/// How many tokens at the start of a body are `#![…]`, which must stay first.
fn inner_attribute_tokens(body: &[TokenTree]) -> usize {
    let is_attribute = |tokens: &&[TokenTree]| matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b), _] if *a == '#' && *b == '!');
    body.chunks(3).take_while(is_attribute).count() * 3
}

fn string(text: &str) -> TokenStream {
    TokenTree::from(Literal::string(text)).into()
}

/// `::path!(arguments);`
fn invoke(path: &[&str], arguments: TokenStream, span: Span) -> TokenStream {
    let punct = |character, spacing| TokenTree::from(Punct::new(character, spacing));
    path.iter()
        .flat_map(|part| [punct(':', Spacing::Joint), punct(':', Spacing::Alone), Ident::new(part, span).into()])
        .chain([punct('!', Spacing::Alone), Group::new(Delimiter::Parenthesis, arguments).into()])
        .chain([punct(';', Spacing::Alone)])
        .map(|mut token| {
            token.set_span(span);
            token
        })
        .collect()
}
