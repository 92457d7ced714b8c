//! The engine's integers wrap at 64 bits, and it has no setting against that. Two durations of three seconds make a
//! product that large, so products are checked.

use std::sync::Arc;

use datafusion::arrow::compute::kernels::numeric::mul;
use datafusion::arrow::datatypes::DataType::Int64;
use datafusion::common::DFSchema;
use datafusion::common::tree_node::Transformed;
use datafusion::config::ConfigOptions;
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ExprSchemable, Operator, ScalarUDF, Volatility, create_udf,
};
use datafusion::optimizer::analyzer::AnalyzerRule;
use datafusion::optimizer::analyzer::function_rewrite::ApplyFunctionRewrites;
use datafusion::physical_expr_common::datum::apply;

const OVERFLOW: &str = "a product does not fit in a BIGINT: cast one side to DOUBLE";

#[derive(Debug)]
struct CheckedProducts(ScalarUDF);

/// It must run after the engine has given both sides one type.
pub fn checked() -> Arc<dyn AnalyzerRule + Send + Sync> {
    let multiply = |sides: &[ColumnarValue]| {
        apply(&sides[0], &sides[1], mul).map_err(|_| DataFusionError::Execution(OVERFLOW.into()))
    };
    let product = create_udf("checked_product", vec![Int64; 2], Int64, Volatility::Immutable, Arc::new(multiply));
    Arc::new(ApplyFunctionRewrites::new(vec![Arc::new(CheckedProducts(product))]))
}

impl FunctionRewrite for CheckedProducts {
    fn name(&self) -> &str {
        "checked_products"
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        let is_bigint = |side: &Expr| side.get_type(schema).is_ok_and(|it| it == Int64);
        Ok(match expr {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Multiply, right })
                if is_bigint(&left) && is_bigint(&right) =>
            {
                Transformed::yes(self.0.call(vec![*left, *right]))
            }
            other => Transformed::no(other),
        })
    }
}
