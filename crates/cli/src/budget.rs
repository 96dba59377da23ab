//! The flags that set the catalog's budget.

use savoir_runtime::Budget;

#[derive(clap::Args)]
pub(crate) struct BudgetArgs {
    /// The catalog's size limit, in characters [default: 8000]
    #[arg(long, value_name = "CHARACTERS", conflicts_with = "context_window")]
    budget: Option<usize>,
    /// The model's context window; the catalog takes 2% of it
    #[arg(long, value_name = "TOKENS")]
    pub(crate) context_window: Option<usize>,
}

impl BudgetArgs {
    pub(crate) fn budget(&self) -> Budget {
        self.budget_or(Budget::default())
    }

    pub(crate) fn budget_or(&self, default: Budget) -> Budget {
        let of_window = self.context_window.map(Budget::for_context_window);
        self.budget.map(Budget::characters).or(of_window).unwrap_or(default)
    }
}
