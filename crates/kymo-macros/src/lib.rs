//! The profile attribute of the kymo tracing profiler. Use it as `kymo::profile`.
//!
//! It needs only a function's name and the start of its body, so it reads tokens itself and costs its users no parser
//! to build.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// Makes each call of a function a zone, named after the function unless a name is given.
///
/// An async function becomes a task, as with `kymo::task!`.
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
    let qualifier = |word| tokens[..keyword].iter().find(|token| is_word(token, word));
    if let Some(qualifier) = qualifier("const") {
        return Err((qualifier.span(), "#[kymo::profile] cannot time a const fn"));
    }

    let arguments = if arguments.is_empty() { string(name.to_string().trim_start_matches("r#")) } else { arguments };
    let mut statements: Vec<TokenTree> = body.stream().into_iter().collect();
    let start = inner_attribute_tokens(&statements);
    if qualifier("async").is_some() {
        let mut block = Group::new(Delimiter::Brace, statements.drain(start..).collect());
        block.set_span(body.span());
        let parenthesised = |tokens| TokenTree::from(Group::new(Delimiter::Parenthesis, tokens));
        let parts = [parenthesised(arguments), parenthesised(return_type(&tokens[keyword..])), block.into()];
        statements.extend(invoke(&["kymo", "__profile_async"], parts.into_iter().collect(), Span::call_site()));
        // With no semicolon, it is the function's result.
        statements.pop();
    } else {
        statements.splice(start..start, invoke(&["kymo", "zone"], arguments, Span::call_site()));
    }
    let mut instrumented = Group::new(Delimiter::Brace, statements.into_iter().collect());
    instrumented.set_span(body.span());
    tokens.push(instrumented.into());
    Ok(tokens.into_iter().collect())
}

/// What a signature says that it returns, or nothing if a variable cannot have that type.
fn return_type(signature: &[TokenTree]) -> TokenStream {
    // The parameters are the first parentheses outside the generics, whose bounds may have arrows of their own.
    let (mut depth, mut after_dash) = (0, false);
    let mut rest = signature.iter().skip_while(|token| {
        if let TokenTree::Punct(punct) = token {
            depth += i32::from(*punct == '<') - i32::from(*punct == '>' && !after_dash);
        }
        after_dash = matches!(token, TokenTree::Punct(punct) if *punct == '-');
        !(depth == 0 && matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis))
    });
    rest.next();
    let result: TokenStream = rest.take_while(|token| !is_word(token, "where")).skip(2).cloned().collect();
    if result.to_string() == "!" || is_opaque(result.clone()) { TokenStream::new() } else { result }
}

fn is_opaque(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => is_opaque(group.stream()),
        token => is_word(&token, "impl"),
    })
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
